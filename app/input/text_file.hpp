// From the bytes of a file, however it was saved, to text that is safe to give to the YAML parser.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "app/input/mistakes.hpp"

namespace halox::app {

/// Throws bad input if the file cannot be read or is too large.
std::string read_file(const std::filesystem::path& path);

/// read_file, or a function that has one rank read for all.
using FileReader = std::function<std::string(const std::filesystem::path&)>;

/// UTF-8 with plain line ends, from UTF-8 or UTF-16. Throws bad input for what the parser would misread.
std::string checked_text(const std::string& bytes, const Origin& first_line);

}  // namespace halox::app
