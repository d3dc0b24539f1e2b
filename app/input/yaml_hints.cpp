#include "app/input/yaml_hints.hpp"

#include "app/common/words.hpp"

namespace halox::app {
namespace {

/// Empty for a line that the parser will read as it looks.
std::string fault_of(std::string_view line) {
  const std::size_t content = line.find_first_not_of(" \t");
  if (content == std::string_view::npos) return "";
  if (line[content] != '#' && line.find('\t') < content) return "this line is indented with a tab; YAML needs spaces";
  if (line.starts_with('%') && !line.starts_with("%YAML ") && !line.starts_with("%TAG ")) {
    return "YAML would skip this line; a comment starts with #, and a name that starts with % needs quotes";
  }
  const std::size_t hard = line.find("\xc2\xa0");
  if (hard < line.find_first_of("#\"'") && (hard == content || line[hard - 1] == ':')) {
    return no_break_space_hint;
  }
  return "";
}

}  // namespace

bool note_misleading_lines(std::string bytes, const Origin& first_line, InputErrors& errors) {
  std::erase(bytes, '\0');  // Leaves the ASCII of wider encodings, which is all that a hint needs.
  bool found = false;
  Index number = 0;
  for (const std::string& line : split(bytes, '\n')) {
    const std::string fault = fault_of(line);
    if (!fault.empty()) errors.add({first_line.lines_later(number)}, fault);
    found = found || !fault.empty();
    ++number;
  }
  return found;
}

}  // namespace halox::app
