// CUDA's two kinds of error: the last, which cudaGetLastError clears, and the sticky, which ends all use of the GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/emulator/runtime/gpus.hpp"
#include "tests/emulator/runtime/queue.hpp"

namespace emulator {

/// Keeps a failure for cudaGetLastError, and returns `status`.
cudaError_t noted(cudaError_t status);

cudaError_t sticky_error();
void set_sticky_error(cudaError_t error);

/// The frame of every call that uses the current GPU.
template <class Call>
cudaError_t on_current_gpu(Call call) {
  const std::scoped_lock lock(gpu_mutex());
  cudaError_t status = sticky_error();
  if (status == cudaSuccess) status = open_context(current_gpu());
  return noted(status == cudaSuccess ? call() : status);
}

}  // namespace emulator
