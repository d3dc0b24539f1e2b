// One run at a time writes to an output directory.
//
// Many cluster file systems have no flock, so the lock is a file that names its owner, who touches it every second. It
// is stale if that process is gone or, where it ran on another node, if the file stays untouched for ten seconds.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <thread>

#include "app/job/job.hpp"

namespace halox::app {

class DirectoryLock {
 public:
  /// Collective; the leader holds it. Throws bad input that names the other run, if there is one.
  DirectoryLock(const Job& job, const std::filesystem::path& directory);
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

  /// For the leader, before it changes a file. Fails if this run was suspended for so long that another took over.
  void confirm() const;

 private:
  void take();

  std::filesystem::path path_;
  std::string record_;  ///< Empty unless this rank took the lock.
  std::jthread heartbeat_;
};

}  // namespace halox::app
