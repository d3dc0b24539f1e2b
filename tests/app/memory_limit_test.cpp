// The memory limit, read from copies of what Linux shows under each kind of cgroup.
#include <gtest/gtest.h>

#include <fstream>

#include "app/job/machine.hpp"

namespace halox::app {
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

}  // namespace
}  // namespace halox::app
