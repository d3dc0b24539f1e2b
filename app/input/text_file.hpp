// From the bytes of a file, however it was saved, to text that is safe to give to the YAML parser.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "app/input/mistakes.hpp"

namespace halox::app {

/// Throws bad input if the file cannot be read or is too large.
std::string read_file(const std::filesystem::path& path);

/// Whether two paths lead to one place, whether or not a file is there yet. Never so for an empty one.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// read_file, or a function that has one rank read for all.
using FileReader = std::function<std::string(const std::filesystem::path&)>;

/// UTF-8 with plain line ends, from UTF-8 or UTF-16. Throws bad input for what is no such text. Empty if it has
/// lines that the parser would misread, which go to `mistakes`.
std::optional<std::string> checked_text(const std::string& bytes, const Origin& first_line, Mistakes& mistakes);

bool is_utf8(const std::string& text);

}  // namespace halox::app
