// From the bytes of a file, however it was saved, to text that is safe to give to the YAML parser.
#pragma once

#include <optional>
#include <string>

#include "app/input/mistakes.hpp"

namespace halox::app {

/// UTF-8 with plain line ends, from UTF-8 or UTF-16. Throws bad input for what is no such text. Empty if it has
/// lines that the parser would misread, which go to `mistakes`.
std::optional<std::string> checked_text(const std::string& bytes, const Origin& first_line, Mistakes& mistakes);

bool is_utf8(const std::string& text);

}  // namespace halox::app
