#include "app/io/storage/directory_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "app/common/words.hpp"
#include "app/io/storage/names.hpp"
#include "app/io/whole_file.hpp"
#include "comm/platform/environment.hpp"
#include "comm/platform/machine.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto heartbeat = 1s;
constexpr auto age_of_a_stale_lock = 10s;
constexpr auto poll_interval = 100ms;

std::string text_in(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// Equal for two processes if each can look the other up in /proc.
std::string process_table() {
  std::error_code unknown;
  return fmt::format("{} {} {}", split(text_in("/proc/sys/kernel/random/boot_id"), '\n')[0],
                     fs::read_symlink("/proc/self/ns/pid", unknown).string(), getuid());
}

/// Tells a process from a later one with its number. Empty for one that has ended.
std::string start_of_process(const std::string& pid) {
  constexpr std::size_t state = 1;  // Counted from the bracket that closes the program's name.
  constexpr std::size_t start_time = 20;
  const std::string status = text_in("/proc/" + pid + "/stat");
  const std::vector<std::string> fields = split(status.substr(status.rfind(')') + 1), ' ');
  return fields.size() > start_time && fields[state] != "Z" ? fields[start_time] : "";
}

/// The lines of a lock file.
enum Line { owner, table, pid, start, line_count };

std::string record_of_this_process() {
  const std::string job = detail::environment("SLURM_JOB_ID");
  const std::string number = std::to_string(getpid());
  return fmt::format("process {} on {}{}\n{}\n{}\n{}\n", number, detail::host_name(),
                     job.empty() ? "" : ", in Slurm job " + job, process_table(), number, start_of_process(number));
}

std::string owner_in(const std::string& record) {
  return record.empty() ? "another run" : "another run (" + split(record, '\n')[owner] + ")";
}

/// The file is opened first, which makes a network file system fetch its time afresh.
std::pair<std::string, fs::file_time_type> look_at(const fs::path& path) {
  std::error_code absent;
  std::string record = text_in(path);
  return {record, fs::last_write_time(path, absent)};
}

/// Whether the lock is in use. Leaves in `record` what it held.
bool is_alive(const fs::path& path, std::string& record) {
  const auto first = look_at(path);
  record = first.first;
  const std::vector<std::string> lines = split(record, '\n');
  if (lines.size() > line_count && lines[table] == process_table() && !lines[start].empty()) {
    return start_of_process(lines[pid]) == lines[start];
  }
  for (auto waited = 0ms; waited < age_of_a_stale_lock; waited += poll_interval) {
    if (!fs::exists(path)) return false;
    if (const auto now = look_at(path); now != first) {
      record = now.first;
      return fs::exists(path);
    }
    std::this_thread::sleep_for(poll_interval);
  }
  return false;
}

}  // namespace

DirectoryLock::DirectoryLock(const Job& job, const fs::path& directory) : path_(directory / lock_name) {
  job.on_leader([&] { take(); });
  if (!job.leads()) return;
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock held(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(held, stop, heartbeat, [&] { return stop.stop_requested(); })) {
      if (text_in(path_) == record_) utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
    }
  });
}

void DirectoryLock::take() {
  const std::string mine = record_of_this_process();
  for (bool took_over = false;; took_over = true) {
    if (create_new_file(path_, mine)) {
      // Another that found the same stale lock may be about to remove this one in its place.
      if (took_over) std::this_thread::sleep_for(poll_interval);
      if (text_in(path_) == mine) break;
    }
    std::string theirs;
    if (is_alive(path_, theirs)) {
      throw bad_input(fmt::format("{} is writing to {}; wait for it, end it, or choose another output.directory",
                                  owner_in(theirs), path_.parent_path().string()));
    }
    if (text_in(path_) == theirs) fs::remove(path_);
  }
  record_ = mine;
}

DirectoryLock::~DirectoryLock() {
  if (!record_.empty() && text_in(path_) == record_) unlink(path_.c_str());
}

void DirectoryLock::confirm() const {
  const std::string record = text_in(path_);
  if (record == record_) return;
  throw Failure(
      Status::failed,
      fmt::format("{} has taken over {}, or its lock was removed; this run stops, and leaves the files to that",
                  owner_in(record), path_.parent_path().string()));
}

}  // namespace halox::app
