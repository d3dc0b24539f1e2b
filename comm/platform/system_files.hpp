// Reads the small files of /proc and /sys.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>

namespace halox::detail {

/// One of the numbers in a file, counted from 0. Zero for "max", or where there is no file.
inline double number_at(const std::filesystem::path& path, int place = 0) {
  std::ifstream file(path);
  double number = 0;
  for (int n = 0; n <= place; ++n) file >> number;
  return file ? number : 0;
}

/// The rest of the first line of a "key: value" file that starts with `key`.
inline std::string value_in(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return "";
}

}  // namespace halox::detail
