#include "app/codegen/cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "app/common/failure.hpp"
#include "app/common/text_checksum.hpp"
#include "app/input/files.hpp"
#include "app/io/whole_file.hpp"
#include "comm/platform/environment.hpp"

namespace halox::app {
namespace {

std::filesystem::path cache_folder() {
  if (const std::string named = detail::environment("HALOX_CACHE"); !named.empty()) return with_home(named);
  if (const std::string caches = detail::environment("XDG_CACHE_HOME"); !caches.empty()) return caches + "/halox";
  const std::string home = detail::environment("HOME");
  return home.empty() ? "" : home + "/.cache/halox";
}

/// Its code will run as this user, so nobody else may have put it there.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string entry_text(const std::string& key, const kernels::StageCode& code) {
  const std::string body = fmt::format("{}\n{}{}{}", code.machine_code.size(), key, code.machine_code, code.ptx);
  return fmt::format("{:016x} {}", checksum_of(body), body);
}

}  // namespace

StageCache::StageCache() : folder_(cache_folder()) {
  std::error_code ignored;
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
  std::filesystem::create_directories(folder_.parent_path(), ignored);
  struct stat status{};
  if (folder_.empty()) {
    trouble_ = "HOME is not set";
  } else if ((mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST) || stat(folder_.c_str(), &status) != 0) {
    trouble_ = fmt::format("{} cannot be made ({})", folder_.string(), std::strerror(errno));
  } else if (!is_private(status)) {
    trouble_ = fmt::format("other users can write to {}", folder_.string());
  }
}

std::filesystem::path StageCache::entry_for(const std::string& key) const {
  return folder_ / fmt::format("{:016x}.stages", checksum_of(key));
}

std::optional<kernels::StageCode> StageCache::find(const std::string& key) const try {
  struct stat status{};
  if (!trouble_.empty() || lstat(entry_for(key).c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid()) {
    return std::nullopt;
  }
  const std::string text = read_file_up_to(entry_for(key), std::int64_t{1} << 28U);
  const std::size_t start = text.find('\n') + 1 + key.size();
  std::string checksum;
  std::size_t size = 0;
  std::istringstream(text.substr(0, text.find('\n'))) >> checksum >> size;
  if (start > text.size() || size > text.size() - start) return std::nullopt;
  const kernels::StageCode code{text.substr(start, size), text.substr(start + size)};
  return text == entry_text(key, code) ? std::optional(code) : std::nullopt;
} catch (const Failure&) {
  return std::nullopt;
}

void StageCache::keep(const std::string& key, const kernels::StageCode& code) try {
  if (!trouble_.empty()) return;
  std::error_code ignored;
  if (!is_regular_file(symlink_status(entry_for(key), ignored))) remove(entry_for(key), ignored);
  write_whole_file(entry_for(key), entry_text(key, code));
  permissions(entry_for(key), std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, ignored);
} catch (const Failure& failure) {
  trouble_ = failure.what();
}

}  // namespace halox::app
