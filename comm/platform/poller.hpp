// Waiting for other ranks without hanging, and without taking their core.
#pragma once

#include <sched.h>

#include <algorithm>

#include "kernels/runtime/stopwatch.hpp"

namespace halox::detail {

struct Poller {
  double seconds = 300;
  bool yield = false;

  /// Polls until done() holds. Returns false if the time ran out first.
  template <class Done>
  [[nodiscard]] bool wait_until(Done done) const {
    constexpr unsigned polls_between_looks_at_the_clock = 256;
    for (unsigned polls = yield ? polls_between_looks_at_the_clock - 1 : 0; polls < polls_between_looks_at_the_clock;
         ++polls) {
      if (done()) return true;
    }
    constexpr double longest_spin = 0.01;  // After this a yield costs nothing, and the core may be needed after all.
    constexpr double longest_gap = 1;      // A longer one means that the whole job was suspended.
    kernels::Stopwatch watch;
    double waited = 0;
    bool yielding = yield;
    for (unsigned polls = 1; !done(); ++polls) {
      if (yielding) sched_yield();
      if (yielding || polls % polls_between_looks_at_the_clock == 0) {
        waited += std::min(watch.lap(), longest_gap);
        if (waited > seconds) return done();
        yielding = yielding || waited > longest_spin;
      }
    }
    return true;
  }
};

}  // namespace halox::detail
