// The files that a run reads, and their names.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace halox::app {

/// A file that the user has named, and what it is to the run.
struct NamedFile {
  std::filesystem::path path;
  std::string role;
};

/// Throws bad input if the file cannot be read or is too large.
std::string read_file_up_to(const std::filesystem::path& path, std::int64_t most_bytes);
/// The same, within the limit of a run file.
std::string read_file(const std::filesystem::path& path);

/// read_file, or a function that has one rank read for all. It gives nothing for a reference that the run will write.
using FileReader = std::function<std::optional<std::string>(const std::filesystem::path&)>;

/// Whether two paths lead to one place, whether or not a file is there yet. Never so for an empty one.
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

/// With a leading ~/ replaced by the home directory, as a shell would.
std::filesystem::path with_home(const std::string& path);

}  // namespace halox::app
