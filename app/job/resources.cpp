#include "app/job/resources.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <set>

#include "app/words.hpp"
#include "comm/cores.hpp"
#include "comm/environment.hpp"
#include "kernels/cpu/vector_kernels.hpp"

namespace halox::app {
namespace {

int threads_for(const Job& job, const ParallelSettings& parallel, const detail::CoreShare& share) {
  int threads = std::max(static_cast<int>(share.cores + 0.01), 1);
  if (!detail::environment("OMP_NUM_THREADS").empty()) threads = omp_get_max_threads();
  threads = parallel.threads.value_or(threads);
  return static_cast<int>(-detail::max_over(job.world(), -threads));
}

void count_sharers(const Job& job, Resources& resources) {
  using BusId = std::array<char, 32>;
  BusId mine{};
  resources.gpu.bus_id.copy(mine.data(), mine.size() - 1);
  const std::vector<BusId> all = detail::gather_all(job.node(), mine);
  resources.ranks_on_gpu = static_cast<int>(std::ranges::count(all, mine));

  const auto used = std::ssize(std::set(all.begin(), all.end()));
  const bool wasteful = used < std::ssize(all) && used < resources.gpu.visible_gpus;
  job.warn(wasteful
               ? fmt::format("{} on {} share {} while {} more stand{} idle; give each its own with parallel.devices",
                             counted(std::ssize(all), "rank"), host_name(), counted(used, "GPU"),
                             resources.gpu.visible_gpus - used, resources.gpu.visible_gpus - used == 1 ? "s" : "")
               : "");
}

}  // namespace

Prepared prepare_gpu(const Settings& settings) {
  if (settings.parallel.backend == BackendKind::cpu) return {};
  const Options& exchange = settings.exchange.options;
  return prepare({settings.parallel.devices, exchange.method, exchange.buffers, exchange.trial});
}

Resources claim_resources(const Job& job, const Settings& settings, const Prepared& gpu) {
  const ParallelSettings& parallel = settings.parallel;
  const detail::CoreShare share = detail::share_of_cores(job.node());
  const int node_ranks = detail::size_of(job.node());
  Resources resources{.threads = threads_for(job, parallel, share),
                      .spans_nodes = node_ranks < job.ranks(),
                      .gpu = gpu,
                      .cores = share.list};
  resources.caches = job.of_leader(caches_per_thread(node_ranks * resources.threads));

  if (parallel.backend != BackendKind::cpu) {
    const bool some_have_one = detail::on_any(job.world(), gpu.visible_gpus > 0);
    const std::string why_none = gpu.why_none.empty() ? "it could not read the run file before MPI_Init" : gpu.why_none;
    const std::string who = some_have_one && job.ranks() > 1 ? fmt::format("on rank {}, ", job.rank()) : "";
    resources.why_backend = detail::first_nonempty(job.world(), gpu.gpu < 0 ? who + why_none : "");
    if (resources.why_backend.empty()) {
      resources.backend = BackendKind::cuda;
      count_sharers(job, resources);
    } else if (parallel.backend || (some_have_one && !parallel.devices.empty())) {
      throw Failure(Status::failed,
                    "cannot run on GPUs: " + resources.why_backend +
                        "; ask for GPUs in the job, check parallel.devices, or use --set parallel.backend=cpu");
    } else if (some_have_one) {
      job.warn("running on the CPU: " + resources.why_backend);
    }
  }
  if (resources.backend == BackendKind::cpu) {
    job.together([&] { kernels::instruction_set_for(parallel.instruction_set); });
  }
  return resources;
}

}  // namespace halox::app
