// The GPUs that the emulator claims to have.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>
#include <optional>

namespace emulator {

constexpr unsigned most_threads_per_block = 1024;
constexpr std::size_t most_shared_bytes_per_block = std::size_t{48} << 10U;

int gpu_count();
cudaError_t check_number(int gpu);
/// Its number on the node, where a launcher may have hidden the first few.
int number_on_node(int gpu);

/// The GPU whose context is current, which the runtime and the driver share. At first there is none.
std::optional<int>& current_context();
/// With no context, the runtime takes the first GPU.
inline int current_gpu() { return current_context().value_or(0); }

/// As in "90" for 9.0.
int compute_capability();

/// For one block, by the CUDA C++ Programming Guide's table of compute capabilities.
inline std::size_t most_shared_bytes_on_request() {
  const std::map<int, std::size_t> kibibytes{{70, 96}, {72, 96}, {75, 64}, {80, 163}, {87, 163}, {90, 227}, {100, 227}};
  const auto known = kibibytes.find(compute_capability());
  return (known == kibibytes.end() ? 99 : known->second) << 10U;
}

/// Fails if there is no such GPU, or if it is in exclusive mode and another process has it.
cudaError_t open_context(int gpu);

bool has_context(int gpu);

/// Whether the machine lets one of its GPUs be given access to another's memory.
bool gpus_can_be_peers();
/// Whether kernels on `gpu` may touch the memory of `owner`.
bool has_access(int gpu, int owner);

}  // namespace emulator
