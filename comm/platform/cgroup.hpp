// The limits that Linux's control groups put on this process.
#pragma once

#include <filesystem>
#include <limits>

namespace halox::detail {

/// The lowest on the way up from this process's own group, since a job's limit lies several levels above its tasks.
struct CgroupLimit {
  double value = std::numeric_limits<double>::infinity();
  std::filesystem::path group{};  ///< The folder of the group that sets it.
};

// `root` is where /proc and /sys are.
CgroupLimit cgroup_memory_bytes(const std::filesystem::path& root = "/");
CgroupLimit cgroup_cores(const std::filesystem::path& root = "/");

}  // namespace halox::detail
