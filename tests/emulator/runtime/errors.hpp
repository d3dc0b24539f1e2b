// CUDA's two kinds of error: the last, which cudaGetLastError clears, and the sticky, which ends all use of the GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/emulator/runtime/gpus.hpp"
#include "tests/emulator/runtime/queue.hpp"

namespace emulator {

/// Keeps a failure for cudaGetLastError, and returns `status`.
cudaError_t noted(cudaError_t status);

/// While one lives, the runtime's calls are made on behalf of the driver. They then leave no error for
/// cudaGetLastError, and return before their work has run under either schedule.
class InDriver {
 public:
  InDriver() { ++depth(); }
  InDriver(const InDriver&) = delete;
  InDriver& operator=(const InDriver&) = delete;
  ~InDriver() { --depth(); }

  static bool now() { return depth() > 0; }

 private:
  static int& depth();
};

cudaError_t sticky_error();
void set_sticky_error(cudaError_t error);

/// The frame of every call that uses the current GPU.
template <class Call>
cudaError_t on_current_gpu(Call call) {
  const std::scoped_lock lock(gpu_mutex());
  cudaError_t status = sticky_error();
  if (status == cudaSuccess) status = cudaSetDevice(current_gpu());
  return noted(status == cudaSuccess ? call() : status);
}

}  // namespace emulator
