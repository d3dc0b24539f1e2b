#include "app/input/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <locale>
#include <optional>
#include <sstream>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/input/tree_builder.hpp"

namespace halox::app {
namespace {

using Kind = Node::Kind;

/// The parser keeps all of a bracketed value in memory before it reports any of it, so the limit comes first.
void check_punctuation(std::string_view bytes, const Origin& first_line) {
  Index marks = 0;
  for (std::size_t n = 0; n < bytes.size(); ++n) {
    if (std::string_view("[]{},:-?&*!").find(bytes[n]) == std::string_view::npos || ++marks <= limits::values) continue;
    Place{first_line.lines_later(std::ranges::count(bytes.substr(0, n), '\n'))}.refuse(
        fmt::format("more than the limit of {} brackets, commas and colons; is this a run file?", limits::values));
  }
}

/// yaml-cpp lets an open quote swallow the rest of the file.
bool ends_inside_quotes(const std::string& bytes) {
  try {
    YAML::LoadAll(bytes + "####");  // It objects only if the file ends within a line.
    return false;
  } catch (const YAML::Exception& error) {
    return error.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
  }
}

/// Notes the lines that yaml-cpp would skip or misread without a word.
void check_lines(const std::string& bytes, const Origin& first_line, InputErrors& errors) {
  std::string marks;  // In UTF-16 they stand between zeros, and other bytes are parts of letters.
  const bool has_zeros = std::ranges::count(bytes, '\0') * 8 > std::ssize(bytes);
  for (std::size_t n = 0; n < bytes.size(); ++n) {
    if (!has_zeros || (bytes[n] != 0 && (n == 0 || bytes[n - 1] == 0) && bytes[n + 1] == 0)) marks += bytes[n];
  }
  Index number = 0;
  for (const std::string& line : split(marks, '\n')) {
    const Place place{first_line.lines_later(number++)};
    const std::size_t content = line.find_first_not_of(" \t\r");
    if (content == std::string::npos) continue;
    if (line.find('\0') != std::string::npos) place.refuse("this line holds a control character; remove it");
    if (line.find('\r') < line.find_last_not_of('\r')) {
      place.refuse("a line ends in CR alone, which yaml-cpp does not read; save the lines with LF or CR LF");
    }
    if (line[content] != '#' && line.find('\t') < content) {
      errors.add(place, "this line is indented with a tab; YAML needs spaces");
    }
    if (const std::size_t at = line.find("\xc2\xa0");
        at < line.find_first_of("#\"'") && (at == content || line[at - 1] == ':')) {
      errors.add(place, "this line has a no-break space, as web pages give; type a plain one");
    }
    if (line.starts_with('%') && !line.starts_with("%YAML ") && !line.starts_with("%TAG ")) {
      errors.add(place,
                 "YAML would skip this line; a comment starts with #, and a name that starts with % needs quotes");
    }
  }
}

Node parse_bytes(const std::string& bytes, const Origin& first_line, InputErrors& errors) {
  std::istringstream stream(bytes);
  TreeBuilder builder(first_line, std::ranges::count(bytes, '\n') - (bytes.ends_with('\n') ? 1 : 0), errors);
  std::optional<YAML::Exception> failure;
  try {
    YAML::Parser parser(stream);  // It decodes UTF-8, UTF-16 and UTF-32.
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    failure.emplace(error);
  }
  if (failure && failure->msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
    builder.refuse(failure->mark, "a quote opens here or above and is never closed; close it");
  }
  if (builder.has_met_a_quote() && ends_inside_quotes(bytes)) builder.refuse_last_quote();
  if (failure) {
    builder.refuse(failure->mark, "not valid YAML (" + split(failure->msg, '\0').front() +
                                      "); check the indentation, brackets and quotes here and just above, and put a "
                                      "formula in quotes if it holds ':', '?', '[' or ','");
  }
  return builder.take_root();
}

}  // namespace

const Node* Node::find(std::string_view child_key) const {
  const auto found = std::ranges::find(children, child_key, &Node::key);
  return kind != Kind::map || found == children.end() ? nullptr : &*found;
}

std::optional<Node> parse_document(const std::string& bytes, const Origin& first_line, InputErrors& errors) {
  std::optional<Node> root;
  errors.attempt([&] {
    check_punctuation(bytes, first_line);
    const std::size_t errors_before = errors.count();
    check_lines(bytes, first_line, errors);
    if (errors.count() == errors_before) root = parse_bytes(bytes, first_line, errors);
  });
  return root;
}

std::optional<Node> parse_file(const std::string& bytes, const std::string& name, InputErrors& errors) {
  std::optional<Node> root = parse_document(bytes, Origin::first_line_of(name), errors);
  if (root && root->kind == Kind::empty) root = {Kind::map, Origin::of(name)};
  return root;
}

bool is_utf8(const std::string& text) {
  const auto& decoder = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::u8string bytes(text.begin(), text.end());
  std::mbstate_t state{};
  return decoder.length(state, bytes.data(), bytes.data() + bytes.size(), bytes.size()) == std::ssize(bytes);
}

std::string joined_key(const std::string& parent, const std::string& key) {
  const std::string quoted = in_quotes(key);
  return (parent.empty() ? "" : parent + ".") + quoted.substr(1, quoted.size() - 2);
}

}  // namespace halox::app
