#include "halox/prepare.hpp"

#include "comm/capability/trial.hpp"
#include "comm/platform/launcher.hpp"
#include "kernels/runtime/gpus.hpp"

namespace halox {

Prepared prepare(const PrepareOptions& options, const char* trial_of_library) {
  return detail::prepare(options, detail::TrialScope::every_method, trial_of_library);
}

Prepared detail::prepare(const PrepareOptions& options, TrialScope scope, const char* trial_of_library) {
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) throw UsageError("halox::prepare() must be called before MPI_Init");
  if (options.method != "auto") method_named(options.method);

  const kernels::GpuCount visible = kernels::count_gpus();
  Prepared prepared{.visible_gpus = visible.count, .why_none = visible.why_none};
  if (visible.count == 0) return prepared;

  const int local_rank = local_rank_from_environment().value_or(0);
  const int gpu = options.gpus.empty() ? local_rank % visible.count : options.gpus[local_rank % options.gpus.size()];
  if (gpu < 0 || gpu >= visible.count) {
    prepared.why_none = "GPU " + std::to_string(gpu) + " was asked for, but the visible ones are 0 to " +
                        std::to_string(visible.count - 1);
    return prepared;
  }

  // Before this process has a context, which would lock the child out of a GPU in exclusive mode.
  if (local_rank == 0 && options.trial && options.buffers != Buffers::host) {
    run_trial(options.trial_program.empty() ? find_trial_program(trial_of_library) : options.trial_program, options,
              scope, gpu);
  }

  try {
    const kernels::Gpu selected = kernels::select_gpu(gpu);
    return {gpu, visible.count, selected.name, selected.bus_id, selected.free_bytes};
  } catch (const DeviceError& error) {
    prepared.why_none = error.what();
    return prepared;
  }
}

}  // namespace halox
