// Streams are queues. Running work as late as possible shows a missing wait; running it at once shows work that
// was enqueued too early.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/emulator/runtime/queue.hpp"

namespace emulator {

/// Null if `stream` is none, or has been destroyed.
std::shared_ptr<Queue> queue_of(cudaStream_t stream);

bool schedule_is_eager();

/// Runs `work` now under the eager schedule, and only when something waits for it under the deferred one. In a
/// capture it joins the graph.
[[nodiscard]] cudaError_t enqueue(const std::shared_ptr<Queue>& queue, Work work);

// The host's ways to wait. They return the sticky error, and count. None is allowed during a capture.
cudaError_t wait_for(const Mark& mark);
cudaError_t wait_for_gpu(int gpu);
cudaError_t poll(const Mark& mark);

}  // namespace emulator
