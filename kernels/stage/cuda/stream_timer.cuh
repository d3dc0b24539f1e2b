#pragma once

#include <array>

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/runtime/graph.hpp"

namespace halox::kernels {

/// Estimates the device time of stretches of a stream. Events in every step would cost as much as a small block's
/// kernels, so after the first few stretches it times a sample, and takes the rest to be as fast.
///
/// A sample is read only when its events are needed again. So the host runs ahead of the device, but not without end.
class StreamTimer {
 public:
  explicit StreamTimer(cudaStream_t stream) : stream_(stream) {}

  /// `work` is in any unit that time grows with.
  void begin(Index work) {
    const bool is_first = stretches_ < first_stretches;
    is_timing_ = is_first || (stretches_ - first_stretches) % sample_every == 0;
    if (is_timing_ && is_capturing({stream_})) {  // A graph's events cannot be read one launch at a time.
      is_timing_ = false;
      return;
    }
    ++stretches_;
    if (!is_first) later_work_ += static_cast<double>(work);
    if (!is_timing_) return;
    Stretch& stretch = ring_[next_];
    collect(stretch);
    stretch.sum = is_first ? &first_seconds_ : &sampled_seconds_;
    if (!is_first) sampled_work_ += static_cast<double>(work);
    record(stretch.begin, stream_);
  }

  void end() {
    if (!is_timing_) return;
    record(ring_[next_].end, stream_);
    next_ = (next_ + 1) % ring_.size();
  }

  /// Waits for all that were timed.
  double seconds() {
    for (Stretch& stretch : ring_) collect(stretch);
    return first_seconds_ + (sampled_work_ > 0 ? sampled_seconds_ * later_work_ / sampled_work_ : 0);
  }

 private:
  static constexpr Index first_stretches = 4;  // They load kernels and touch memory, so they stand for no others.
  static constexpr Index sample_every = 61;    // A prime, so that interiors, rims and fields all get their turn.

  struct Stretch {
    Event begin = make_event(cudaEventDefault);
    Event end = make_event(cudaEventDefault);
    double* sum = nullptr;  ///< That its time is still to be added to.
  };

  static void collect(Stretch& stretch) {
    if (stretch.sum == nullptr) return;
    if (!has_happened(stretch.end)) check(cudaEventSynchronize(stretch.end.get()), "cudaEventSynchronize");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, stretch.begin.get(), stretch.end.get()), "cudaEventElapsedTime");
    *std::exchange(stretch.sum, nullptr) += milliseconds * 1e-3;
  }

  cudaStream_t stream_;
  std::array<Stretch, first_stretches + 4> ring_;
  std::size_t next_ = 0;
  Index stretches_ = 0;
  bool is_timing_ = false;
  double first_seconds_ = 0;
  double sampled_seconds_ = 0;
  double sampled_work_ = 0;
  double later_work_ = 0;
};

}  // namespace halox::kernels
