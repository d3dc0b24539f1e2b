// Whether to pack an outbox with ordinary stores, or past the cache.
//
// An ordinary store must first take its cache line back from the core that read the last message. That is quick if both
// share a cache, and slower than going through memory if they do not. In a virtual machine nothing tells which holds,
// and it changes, so both kinds are timed now and then.
#pragma once

#include <algorithm>

#include "halox/index.hpp"

namespace halox::kernels {

class StoreChoice {
 public:
  /// Of the run at hand.
  [[nodiscard]] bool streams() const { return is_timed() ? turn_ < first_timed + trials : streams_; }
  [[nodiscard]] bool is_timed() const { return turn_ >= first_timed && turn_ < first_timed + 2 * trials; }

  /// Ends a run. `seconds` is read only if it was timed.
  void record(double seconds) {
    if (is_timed()) {
      double& fastest = streams() ? streaming_seconds_ : ordinary_seconds_;
      fastest = (turn_ - first_timed) % trials == 0 ? seconds : std::min(fastest, seconds);
      streams_ = ordinary_seconds_ > margin * streaming_seconds_;
    }
    turn_ = (turn_ + 1) % period;
  }

 private:
  static constexpr Index first_timed = 2;  // The runs before touch the outbox's pages.
  static constexpr Index trials = 3;
  static constexpr Index period = 256;
  static constexpr double margin = 2;  // The reader then fetches from memory, which the packing does not show.

  Index turn_ = 0;
  double streaming_seconds_ = 0;
  double ordinary_seconds_ = 0;
  bool streams_ = false;
};

}  // namespace halox::kernels
