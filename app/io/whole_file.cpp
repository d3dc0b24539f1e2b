#include "app/io/whole_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>

#include "app/common/failure.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int error) {
  const char* fix = error == ENOENT ? "make its folder first" : "free some space or choose another place";
  throw Failure(Status::failed, fmt::format("cannot write {}: {}; {}", path.string(), std::strerror(error), fix));
}

/// Returns an errno.
int write_all(const fs::path& path, std::string_view bytes, int mode) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

/// Returns an errno. Some file systems cannot sync a folder, which is no failure.
int sync(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return errno;
  const int error = fsync(file) != 0 && errno != EINVAL ? errno : 0;
  close(file);
  return error;
}

/// A rename should replace the file that a link points to, and keep the link.
fs::path target_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

/// Under a name that nothing else has, so that no other run's draft and no link is written through.
fs::path write_draft(const fs::path& path, std::string_view bytes) {
  std::error_code unknown;
  if (fs::is_directory(path, unknown)) fail(path, EISDIR);
  if (unknown == std::errc::filename_too_long) fail(path, ENAMETOOLONG);
  std::random_device random;
  fs::path draft = path.parent_path() / fmt::format(".halox-{:08x}{:08x}.part", random(), random());
  if (const int error = write_all(draft, bytes, O_EXCL); error != 0) {
    unlink(draft.c_str());
    fail(path, error);
  }
  return draft;
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.string().starts_with("/dev/std") || path.string().starts_with("/dev/fd/");
}

void sync_file(const fs::path& path) {
  if (const int error = sync(path); error != 0) fail(path, error);
}

void append_after(const fs::path& path, std::uintmax_t kept_bytes, std::string_view bytes) {
  if (kept_bytes == 0) unlink(path.c_str());  // It may be a link.
  int error = kept_bytes > 0 && truncate(path.c_str(), static_cast<off_t>(kept_bytes)) != 0 ? errno : 0;
  if (error == 0) error = write_all(path, bytes, O_APPEND);
  if (error != 0) fail(path, error);
  sync_file(path);
}

bool create_new_file(const fs::path& path, std::string_view bytes) {
  const int error = write_all(path, bytes, O_EXCL);
  if (error == 0 || error == EEXIST) return error == 0;
  unlink(path.c_str());
  fail(path, error);
}

void publish(const fs::path& draft, const fs::path& path) {
  int error = sync(draft);
  if (error == 0 && rename(draft.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(draft.c_str());
    fail(path, error);
  }
  sync(path.has_parent_path() ? path.parent_path() : ".");
}

void write_whole_file(const fs::path& path, std::string_view bytes) {
  if (is_stream(path)) {
    std::fflush(stdout);
    if (const int error = write_all(path, bytes, O_APPEND); error != 0) fail(path, error);
    return;
  }
  const fs::path target = target_of(path);
  publish(write_draft(target, bytes), target);
}

void check_writable(const fs::path& path) {
  if (is_stream(path)) {
    if (access(path.c_str(), W_OK) != 0) fail(path, errno);
    return;
  }
  unlink(write_draft(target_of(path), "\n").c_str());
}

}  // namespace halox::app
