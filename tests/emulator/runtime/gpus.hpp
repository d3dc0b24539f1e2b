// The GPUs that the emulator claims to have.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace emulator {

constexpr unsigned most_threads_per_block = 1024;
constexpr std::size_t most_shared_bytes_per_block = std::size_t{48} << 10U;

int current_gpu();

/// As in "90" for 9.0.
int compute_capability();

/// Fails if there is no such GPU, or if it is in exclusive mode and another process has it.
cudaError_t open_context(int gpu);

/// Whether kernels on `gpu` may touch the memory of `owner`.
bool has_access(int gpu, int owner);

}  // namespace emulator
