// Lines that the YAML parser misreads, or refuses without naming the cause.
#pragma once

#include <string>

#include "app/input/input_errors.hpp"

namespace halox::app {

constexpr const char* control_character_hint = "this line holds a control character; is this a text file?";
constexpr const char* no_break_space_hint = "this line has a no-break space, as web pages give; type a plain one";

/// Notes each line that looks right and is not. Returns whether there was one.
bool note_misleading_lines(std::string bytes, const Origin& first_line, InputErrors& errors);

}  // namespace halox::app
