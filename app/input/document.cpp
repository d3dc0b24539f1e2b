#include "app/input/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/input/tree_builder.hpp"
#include "app/input/yaml_hints.hpp"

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

/// Whether a byte may be a mere part of a letter, and so only look like a tab or a line end.
bool has_wide_letters(std::string_view bytes) {
  return std::ranges::any_of(bytes.substr(0, 2), [](unsigned char byte) { return byte == 0 || byte >= 0xfe; });
}

/// yaml-cpp takes no lone CR for a line end.
std::string with_line_feeds(std::string bytes) {
  const bool is_wide = has_wide_letters(bytes);
  for (std::size_t n = 0; n < bytes.size(); ++n) {
    if (bytes[n] != '\r' || (is_wide && bytes[n ^ 1U] != '\0')) continue;
    const std::size_t next = bytes.find_first_not_of('\0', n + 1);
    if (next == std::string::npos || bytes[next] != '\n') bytes[n] = '\n';
  }
  return bytes;
}

/// yaml-cpp would take a zero for the start of an escape.
void check_for_controls(std::string_view bytes, const Origin& first_line) {
  const auto control = std::ranges::find_if(
      bytes, [](char letter) { return is_control(letter) && letter != '\t' && letter != '\n' && letter != '\r'; });
  if (control == bytes.end()) return;
  Place{first_line.lines_later(std::count(bytes.begin(), control, '\n'))}.refuse(control_character_hint);
}

/// yaml-cpp lets an open quote swallow the rest of the file, and objects only if that ends within a line.
bool ends_inside_quotes(const std::string& bytes) {
  try {
    YAML::LoadAll(bytes + "####");
    return false;
  } catch (const YAML::Exception& error) {
    return error.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
  }
}

std::optional<Node> parse_bytes(const std::string& bytes, const Origin& first_line, InputErrors& errors) {
  const std::size_t errors_before = errors.count();
  std::istringstream stream(bytes);
  TreeBuilder builder(first_line, std::ranges::count(bytes, '\n') - (bytes.ends_with('\n') ? 1 : 0), errors);
  try {
    YAML::Parser parser(stream);  // It decodes UTF-8, UTF-16 and UTF-32.
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    if (note_misleading_lines(bytes, first_line, errors)) return std::nullopt;
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      builder.refuse(error.mark, "a quote opens here or above and is never closed; close it");
    }
    if (builder.has_met_a_quote() && ends_inside_quotes(bytes)) builder.refuse_last_quote();
    builder.refuse(error.mark, "not valid YAML (" + split(error.msg, '\0').front() +
                                   "); check the indentation, brackets and quotes here and just above, and put a "
                                   "formula in quotes if it holds ':', '?' or ','");
  }
  if (builder.has_met_a_quote() && ends_inside_quotes(bytes)) builder.refuse_last_quote();
  if (errors.count() > errors_before && note_misleading_lines(bytes, first_line, errors)) return std::nullopt;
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
    const std::string lines = with_line_feeds(bytes);
    check_punctuation(lines, first_line);
    if (!has_wide_letters(lines)) {  // Else the lines are looked at only to explain an error.
      check_for_controls(lines, first_line);
      if (note_misleading_lines(lines, first_line, errors)) return;
    } else if (lines.size() % 2 != 0) {
      Place{first_line}.refuse("this is neither UTF-8 nor whole UTF-16 text; save the file as UTF-8");
    }
    root = parse_bytes(lines, first_line, errors);
  });
  return root;
}

std::optional<Node> parse_file(const std::string& bytes, const std::string& name, InputErrors& errors) {
  std::optional<Node> root = parse_document(bytes, Origin::first_line_of(name), errors);
  if (root && root->kind == Kind::empty) root = {Kind::map, Origin::of(name)};
  return root;
}

// The JSON library is the strictest reader at hand, and all text ends up in a report.
bool is_utf8(const std::string& text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string joined_key(const std::string& parent, const std::string& key) {
  const std::string quoted = in_quotes(key);
  return (parent.empty() ? "" : parent + ".") + quoted.substr(1, quoted.size() - 2);
}

}  // namespace halox::app
