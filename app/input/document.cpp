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
#include "app/input/yaml_guards.hpp"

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
    const std::string lines = with_line_feeds(bytes);
    check_punctuation(lines, first_line);
    if (!note_misleading_lines(lines, first_line, errors)) root = parse_bytes(lines, first_line, errors);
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
