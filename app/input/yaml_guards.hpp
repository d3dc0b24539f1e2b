// What yaml-cpp would misread in silence, or refuse without naming the cause. Decoding is left to yaml-cpp.
#pragma once

#include <string>

#include "app/input/input_errors.hpp"

namespace halox::app {

constexpr const char* control_character_hint = "this line holds a control character; is this a text file?";
constexpr const char* no_break_space_hint = "this line has a no-break space, as web pages give; type a plain one";

/// yaml-cpp takes no lone CR for a line end.
std::string with_line_feeds(std::string bytes);

/// Notes each line that looks right and is not. Returns whether there was one.
bool note_misleading_lines(const std::string& bytes, const Origin& first_line, InputErrors& errors);

/// yaml-cpp lets an open quote swallow the rest of the file.
bool ends_inside_quotes(const std::string& bytes);

}  // namespace halox::app
