#include "comm/platform/cgroup.hpp"

#include <fstream>
#include <functional>
#include <string>

#include "comm/platform/system_files.hpp"

namespace halox::detail {
namespace {

namespace fs = std::filesystem;

/// Gives no positive number for a group without a limit.
using LimitReader = std::function<double(const fs::path& group)>;

CgroupLimit lowest_limit(const fs::path& root, const std::string& controller, const LimitReader& version_1,
                         const LimitReader& version_2) {
  CgroupLimit lowest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, name;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (is_version_2 ? "" : controller);
    for (fs::path group = fs::path(name).relative_path();; group = group.parent_path()) {
      const double limit = (is_version_2 ? version_2 : version_1)(mount / group);
      if (limit > 0 && limit < lowest.value) lowest = {limit, mount / group};
      if (group.empty()) break;
    }
  }
  return lowest;
}

double ratio(double quota, double period) { return period > 0 ? quota / period : 0; }

}  // namespace

CgroupLimit cgroup_memory_bytes(const fs::path& root) {
  return lowest_limit(
      root, "memory", [](const fs::path& group) { return number_at(group / "memory.limit_in_bytes"); },
      [](const fs::path& group) { return number_at(group / "memory.max"); });
}

CgroupLimit cgroup_cores(const fs::path& root) {
  return lowest_limit(
      root, "cpu",
      [](const fs::path& group) {
        return ratio(number_at(group / "cpu.cfs_quota_us"), number_at(group / "cpu.cfs_period_us"));
      },
      [](const fs::path& group) { return ratio(number_at(group / "cpu.max"), number_at(group / "cpu.max", 1)); });
}

}  // namespace halox::detail
