// The limits on memory and cores, read from copies of what Linux shows under each kind of cgroup.
#include "comm/platform/machine.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>

#include "comm/platform/cgroup.hpp"

namespace halox::detail {
namespace {

class MemoryLimitUnder : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "halox-XXXXXX";
    root_ = mkdtemp(pattern.data());
    write("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:  8000 kB\n");
  }
  void TearDown() override { remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  std::filesystem::path root_;
};

TEST_F(MemoryLimitUnder, NoCgroupIsWhatTheNodeHasAvailable) { EXPECT_EQ(memory_limit(root_).bytes, 8000 * 1024); }

TEST_F(MemoryLimitUnder, SlurmIsThatOfTheJobAboveTheTask) {
  write("proc/self/cgroup", "0::/slurm/job_7/step_0/task_3\n");
  write("sys/fs/cgroup/slurm/job_7/step_0/task_3/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job_7/memory.max", "4096000\n");
  write("sys/fs/cgroup/slurm/job_8/memory.max", "1000\n");
  EXPECT_EQ(memory_limit(root_).bytes, 4096000);
  EXPECT_EQ(memory_limit(root_).source, "allowed by this job's cgroup");
}

TEST_F(MemoryLimitUnder, VersionOneIsFoundInAContainerThatSeesOnlyItsOwnGroup) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2048000\n");
  EXPECT_EQ(memory_limit(root_).bytes, 2048000);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(memory_limit(root_).source, "available");
}

using CpuQuotaUnder = MemoryLimitUnder;

TEST_F(CpuQuotaUnder, VersionTwoIsTheLowestAboveTheTask) {
  write("proc/self/cgroup", "0::/slurm/job_7/task_3\n");
  write("sys/fs/cgroup/slurm/job_7/task_3/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cores(root_).value, INFINITY);
  write("sys/fs/cgroup/slurm/job_7/cpu.max", "250000 100000\n");
  write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cgroup_cores(root_).value, 2.5);
  EXPECT_EQ(cgroup_cores(root_).group, root_ / "sys/fs/cgroup/slurm/job_7");
}

TEST_F(CpuQuotaUnder, VersionOneIsThatOfTheCpuController) {
  write("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/job/task\n");
  for (const auto& [group, quota] : {std::pair{"other", "50000"}, {"job", "300000"}, {"job/task", "-1"}}) {
    write(std::string("sys/fs/cgroup/cpu/") + group + "/cpu.cfs_quota_us", quota);
    write(std::string("sys/fs/cgroup/cpu/") + group + "/cpu.cfs_period_us", "100000");
  }
  EXPECT_EQ(cgroup_cores(root_).value, 3);
}

}  // namespace
}  // namespace halox::detail
