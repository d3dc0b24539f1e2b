// Starting a job is slow, so one job runs many scenarios, each on its first few ranks.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <functional>

#include "halox/prepare.hpp"

namespace halox::tests {

int world_size();

/// A parameter as GoogleTest allows it in a name.
std::string test_name(const testing::TestParamInfo<std::string>& info);

/// Runs `scenario` on a communicator of the first `ranks` ranks while the others rest. A job with fewer than
/// eight ranks, as on GPUs in exclusive mode, leaves out the scenarios that need more, and says so.
void on_first(int ranks, const std::function<void(MPI_Comm)>& scenario);

/// Whether `method` can run on these ranks of this machine, worked out without trying it. Collective.
bool is_offered(MPI_Comm comm, const std::string& method);

/// As on_first(), but leaves the scenario out, and says so, where `method` is not offered.
void on_first_with(const std::string& method, int ranks, const std::function<void(MPI_Comm)>& scenario);

/// What prepare() found before MPI_Init.
const Prepared& gpu();

/// The CPU's alone in a build without CUDA.
std::vector<Memory> memories();
std::vector<std::string> backends();
/// Those of memories() that `method` takes arrays in.
std::vector<Memory> memories_for(const std::string& method);
/// All that this build and this MPI have.
std::vector<std::string> methods_built();

/// Whether this is `.ci/run --full`, which adds the scenarios that only repeat a kind of check.
bool is_full_run();

/// Whether this job runs scenario number `n` of a set that `shares` jobs divide, by their HALOX_TEST_SHARE. A full run
/// runs them all.
bool is_in_share(std::size_t n, std::size_t shares);

/// Whether the MPI of this job is known to take device memory in a method, or known not to. A test says so by
/// HALOX_TEST_DEVICE_BUFFERS, which is all, sends or none. Collective.
std::optional<bool> takes_device_memory(MPI_Comm comm, const std::string& method);

}  // namespace halox::tests
