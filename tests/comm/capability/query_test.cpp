#include "comm/capability/query.hpp"

#include <gtest/gtest.h>

#include "comm/capability/advice.hpp"
#include "comm/capability/trial.hpp"
#include "comm/platform/launcher.hpp"

namespace halox::detail {
namespace {

class Environment : public testing::Test {
 protected:
  void set(const char* name, const char* value) {
    setenv(name, value, 1);
    set_.push_back(name);
  }
  void TearDown() override {
    for (const char* name : set_) unsetenv(name);
  }

 private:
  std::vector<const char*> set_;
};

TEST(Vendor, IsToldFromTheLibrarysName) {
  EXPECT_EQ(vendor_of("Open MPI v4.1.4"), Vendor::open_mpi);
  EXPECT_EQ(vendor_of("MPICH Version: 4.0.2"), Vendor::mpich);
  EXPECT_EQ(vendor_of("MPI VERSION : CRAY MPICH version 8.1.28"), Vendor::cray);
  EXPECT_EQ(vendor_of("MVAPICH2 Version : 2.3.7"), Vendor::mvapich);
  EXPECT_EQ(vendor_of("Intel(R) MPI Library 2021.14 for Linux* OS"), Vendor::intel);
}

TEST_F(Environment, KeepsNoApartFromUnknown) {
  EXPECT_EQ(claim_of_environment(Vendor::cray).answer, Answer::no);
  EXPECT_EQ(claim_of_environment(Vendor::intel).answer, Answer::no);
  EXPECT_EQ(claim_of_environment(Vendor::mvapich).answer, Answer::unknown);
  set("MPICH_GPU_SUPPORT_ENABLED", "1");
  set("MV2_USE_CUDA", "0");
  EXPECT_EQ(claim_of_environment(Vendor::cray).answer, Answer::yes);
  EXPECT_EQ(claim_of_environment(Vendor::mvapich).answer, Answer::no);
  EXPECT_EQ(claim_of_environment(Vendor::mpich).answer, Answer::unknown);
}

TEST_F(Environment, WarnsOfSettingsThatAreKnownToCrash) {
  for (const char* list : {"", "all", "rc,cuda_copy", "cuda,rc", "^cuda_ipc", "^cuda_ipc,gdr_copy", "^ud"}) {
    set("UCX_TLS", list);
    EXPECT_EQ(warnings_about_environment(Vendor::open_mpi).size(), 0U) << list;
  }
  for (const char* list : {"rc,sm", "rc,sm,cuda_ipc", "^cuda", "^ud,cuda_copy"}) {
    set("UCX_TLS", list);
    const std::vector<std::string> warnings = warnings_about_environment(Vendor::open_mpi);
    ASSERT_EQ(warnings.size(), 1U) << list;
    EXPECT_TRUE(warnings[0].starts_with("UCX_TLS=" + std::string(list) + " leaves out cuda_copy")) << warnings[0];
  }
  set("MPICH_GPU_SUPPORT_ENABLED", "1");
  EXPECT_NE(warnings_about_environment(Vendor::cray).back().find("libmpi_gtl_cuda"), std::string::npos);
}

TEST_F(Environment, TrustsSlurmsLocalRankLast) {
  set("SLURM_LOCALID", "0");
  set("MPI_LOCALRANKID", "3");
  EXPECT_EQ(local_rank_from_environment(), 3);
}

TEST_F(Environment, GivesTheLaunchOfPmixAndOfPals) {
  EXPECT_EQ(launch_from_environment().ranks, 1);
  set("PMIX_RANK", "5");
  EXPECT_EQ(launch_from_environment().rank, 5);
  EXPECT_EQ(launch_from_environment().ranks, 6) << "the least that it can be";
  set("PALS_RANKID", "0");
  set("PALS_LOCAL_SIZE", "4");
  EXPECT_EQ(launch_from_environment().rank, 0);
  EXPECT_EQ(launch_from_environment().ranks, 4);
}

TEST_F(Environment, OfTheTrialKeepsTheUsersSettingsAndDropsTheLaunchers) {
  for (const char* name :
       {"OMPI_MCA_pml", "OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "OMPI_MCA_orte_hnp_uri", "SLURM_PROCID"}) {
    set(name, "x");
  }
  std::vector<std::string> kept = environment_without_launcher();
  std::erase_if(kept, [](const std::string& entry) { return !entry.ends_with("=x"); });
  EXPECT_EQ(kept, std::vector<std::string>{"OMPI_MCA_pml=x"});
}

TEST(Trial, AFailedControlIsNoVerdictOnDeviceMemory) {
  using Outcome = TrialResult::Outcome;
  ChildResult child{ChildResult::End::hung,
                    0,
                    {"started", "p2p host begins", "p2p host works", "p2p device begins", "p2p device works",
                     "rma-fence host begins"}};
  EXPECT_EQ(read_trial(child, method_named("p2p")).outcome, Outcome::works);
  EXPECT_EQ(read_trial(child, method_named("rma-fence")).outcome, Outcome::inconclusive);
  child.messages.insert(child.messages.end(), {"rma-fence host works", "rma-fence device begins"});
  EXPECT_EQ(read_trial(child, method_named("rma-fence")).reason, "a trial of rma-fence on device memory hung");
  EXPECT_EQ(read_trial(child, method_named("rma-put")).outcome, Outcome::inconclusive) << "it was never tried";
}

TEST(ChildProcess, ThatPrintsWithoutEndIsCappedAndEnded) {
  const ChildResult child =
      run_child({"/bin/sh", "-c", "echo halox-trial: up; exec yes"}, {"PATH=/usr/bin:/bin"}, {10, 0.2});
  EXPECT_EQ(child.end, ChildResult::End::hung);
  EXPECT_EQ(child.messages, std::vector<std::string>{"up"});
  EXPECT_LT(child.noise.size(), 10'000U);
}

TEST(Library, KeepsHandlesOfFreedMemoryUpToMpich430) {
  for (const char* library : {"MPICH Version: 3.4.3", "MPICH Version: 4.1", "MPICH Version: 4.3.0"}) {
    EXPECT_TRUE(detail::keeps_handles_of_freed_memory(library)) << library;
  }
  for (const char* library :
       {"MPICH Version: 4.3.1", "MPICH Version: 4.10.0", "MPICH Version: 5.0", "Open MPI v4.1.4"}) {
    EXPECT_FALSE(detail::keeps_handles_of_freed_memory(library)) << library;
  }
}

}  // namespace
}  // namespace halox::detail
