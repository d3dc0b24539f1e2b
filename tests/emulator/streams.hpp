#pragma once

#include <cuda_runtime.h>

namespace emulator {

/// Runs `work` now under the eager schedule, and only when something waits for it under the deferred one.
void enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace emulator
