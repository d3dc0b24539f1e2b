#include "app/input/yaml_guards.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

/// By YAML's rule, text that starts so has letters of several bytes, which may only look like a tab or a line end.
bool has_wide_letters(std::string_view bytes) {
  return std::ranges::any_of(bytes.substr(0, 2), [](unsigned char byte) { return byte == 0 || byte >= 0xfe; });
}

bool is_stray_control(char letter) { return is_control(letter) && letter != '\t' && letter != '\n' && letter != '\r'; }

bool stands_for_itself(std::string_view bytes, std::size_t n) {
  return !has_wide_letters(bytes) || ((n ^ 1U) < bytes.size() && bytes[n ^ 1U] == '\0' && !is_stray_control(bytes[n]));
}

/// The text's line ends, blanks and marks, with '?' for the parts of other letters.
std::string outline_of(std::string_view bytes) {
  std::string outline;
  for (std::size_t n = 0; n < bytes.size(); ++n) {
    if (stands_for_itself(bytes, n)) {
      outline += bytes[n];
    } else if (bytes[n] != '\0') {
      outline += '?';
    }
  }
  return outline;
}

/// Empty for a line that the parser will read as it looks.
std::string fault_of(std::string_view line) {
  const std::size_t content = line.find_first_not_of(" \t\r");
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

std::string with_line_feeds(std::string bytes) {
  for (std::size_t n = 0; n < bytes.size(); ++n) {
    if (bytes[n] != '\r' || !stands_for_itself(bytes, n)) continue;
    const std::size_t next = bytes.find_first_not_of('\0', n + 1);
    if (next == std::string::npos || bytes[next] != '\n') bytes[n] = '\n';
  }
  return bytes;
}

bool note_misleading_lines(const std::string& bytes, const Origin& first_line, InputErrors& errors) {
  if (has_wide_letters(bytes) && bytes.size() % 2 != 0) {
    Place{first_line}.refuse("this is neither UTF-8 nor whole UTF-16 text; save the file as UTF-8");
  }
  const std::size_t errors_before = errors.count();
  Index number = 0;
  for (const std::string& line : split(outline_of(bytes), '\n')) {
    const Place place{first_line.lines_later(number++)};
    // The parser would take a zero for the start of an escape.
    if (std::ranges::any_of(line, is_stray_control)) place.refuse(control_character_hint);
    if (const std::string fault = fault_of(line); !fault.empty()) errors.add(place, fault);
  }
  return errors.count() > errors_before;
}

bool ends_inside_quotes(const std::string& bytes) {
  try {
    YAML::LoadAll(bytes + "####");  // It objects only if the file ends within a line.
    return false;
  } catch (const YAML::Exception& error) {
    return error.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
  }
}

}  // namespace halox::app
