#include "app/input/files.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "app/common/failure.hpp"
#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "comm/platform/environment.hpp"

namespace halox::app {

std::string read_file_up_to(const std::filesystem::path& path, std::int64_t most_bytes) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw bad_input(path.string() + ": this is a folder; name a file");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw bad_input(fmt::format("{}: cannot read it ({}); check the path", path.string(), std::strerror(errno)));
  }
  std::string bytes;
  for (std::vector<char> chunk(1U << 16U); file.read(chunk.data(), std::ssize(chunk)).gcount() > 0;) {
    bytes.append(chunk.data(), file.gcount());
    if (std::ssize(bytes) > most_bytes) {
      throw bad_input(fmt::format("{}: larger than the limit of {}; is this the file that you meant?", path.string(),
                                  bytes_text(static_cast<double>(most_bytes))));
    }
  }
  return bytes;
}

std::string read_file(const std::filesystem::path& path) { return read_file_up_to(path, limits::file_bytes); }

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  const auto place_of = [&](const std::filesystem::path& path) {
    return weakly_canonical(absolute(path, ignored), ignored);
  };
  return !a.empty() && !b.empty() &&
         (equivalent(a, b, ignored) || (!place_of(a).empty() && place_of(a) == place_of(b)));
}

std::filesystem::path with_home(const std::string& path) {
  const std::string home = detail::environment("HOME");
  return path.starts_with("~/") && !home.empty() ? home + path.substr(1) : path;
}

}  // namespace halox::app
