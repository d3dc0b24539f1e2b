// The hardware that a run gets: CPU or GPU, and how many threads.
#pragma once

#include "app/job/nodes.hpp"
#include "app/job/resource_request.hpp"
#include "comm/capability/trial.hpp"
#include "comm/platform/machine.hpp"
#include "halox/prepare.hpp"
#include "kernels/runtime/device.hpp"

namespace halox::app {

/// The first six are the same on all ranks.
struct Resources {
  BackendKind backend = BackendKind::cpu;
  int threads = 1;
  detail::Caches caches{};
  bool spans_nodes = false;
  Nodes nodes{};
  std::string why_backend{};  ///< Why `auto` did not take a GPU.

  Prepared gpu{};
  int ranks_on_gpu = 1;  ///< Those that share this rank's GPU, itself included.
  std::string cores{};
  bool shares_a_core = false;
  std::string instruction_set{};  ///< Of the CPU back end.
};

inline std::unique_ptr<kernels::Device> make_device(const Resources& resources) {
  return resources.backend == BackendKind::cuda ? kernels::make_cuda_device()
                                                : kernels::make_cpu_device(resources.threads);
}

/// Before MPI_Init: picks the GPU and runs the trial, unless the run file rules GPUs out.
Prepared prepare_gpu(const ResourceRequest& request, const Options& exchange, detail::TrialScope scope);

/// Collective. Fails if the run file demands what some rank lacks.
Resources claim_resources(const Job& job, const ResourceRequest& request, Buffers buffers, const Prepared& gpu);

}  // namespace halox::app
