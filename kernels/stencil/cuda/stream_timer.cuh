#pragma once

#include <array>

#include "kernels/runtime/cuda/runtime.cuh"

namespace halox::kernels {

/// Adds up the device time of stretches of a stream. It reads a stretch only when its events are needed again,
/// so the host runs ahead of the device, though never by more than the ring.
class StreamTimer {
 public:
  explicit StreamTimer(cudaStream_t stream) : stream_(stream) {}

  void begin() {
    collect(ring_[next_]);
    record(ring_[next_].begin, stream_);
  }

  void end() {
    record(ring_[next_].end, stream_);
    ring_[next_].unread = true;
    next_ = (next_ + 1) % ring_.size();
  }

  /// Waits for all stretches.
  double seconds() {
    for (Stretch& stretch : ring_) collect(stretch);
    return seconds_;
  }

 private:
  struct Stretch {
    Event begin = make_event(cudaEventDefault);
    Event end = make_event(cudaEventDefault);
    bool unread = false;
  };

  void collect(Stretch& stretch) {
    if (!stretch.unread) return;
    float milliseconds = 0;
    check(cudaEventSynchronize(stretch.end.get()), "cudaEventSynchronize");
    check(cudaEventElapsedTime(&milliseconds, stretch.begin.get(), stretch.end.get()), "cudaEventElapsedTime");
    seconds_ += milliseconds * 1e-3;
    stretch.unread = false;
  }

  cudaStream_t stream_;
  std::array<Stretch, 64> ring_;
  std::size_t next_ = 0;
  double seconds_ = 0;
};

}  // namespace halox::kernels
