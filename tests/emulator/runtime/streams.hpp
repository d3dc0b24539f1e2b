// Streams are queues. Running work as late as possible shows a missing wait; running it at once shows work that
// was enqueued too early.
#pragma once

#include <cuda_runtime_api.h>

#include <deque>
#include <functional>
#include <memory>

namespace emulator {

struct Queue {
  int gpu = 0;
  bool blocking = false;  ///< Takes turns with its GPU's default stream.
  std::deque<std::function<void()>> waiting{};
  std::size_t finished = 0;
};

/// A place in a queue. By default, one that has been reached.
struct Mark {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::size_t place = 0;

  static Mark at_end_of(const std::shared_ptr<Queue>& queue) {
    return {queue, queue->finished + queue->waiting.size()};
  }

  [[nodiscard]] bool reached() const { return queue->finished >= place; }
  /// Runs the work before it. After a sticky error, work is dropped.
  void reach() const;
};

/// Null if `stream` is none, or has been destroyed.
std::shared_ptr<Queue> queue_of(cudaStream_t stream);

/// Runs `work` now under the eager schedule, and only when something waits for it under the deferred one.
void enqueue(const std::shared_ptr<Queue>& queue, std::function<void()> work);

// The host's ways to wait. They return the sticky error, and count.
cudaError_t wait_for(const Mark& mark);
cudaError_t wait_for_gpu(int gpu);
cudaError_t poll(const Mark& mark);

}  // namespace emulator
