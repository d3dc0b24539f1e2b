#pragma once

#include <algorithm>
#include <vector>

namespace halox::app {

/// Seconds, over several samples.
struct Timing {
  double median = 0;
  double low = 0;   ///< The first quartile.
  double high = 0;  ///< The third.

  static Timing of(std::vector<double> samples) {
    std::ranges::sort(samples);
    const std::size_t count = samples.size();
    return {samples[count / 2], samples[count / 4], samples[count - 1 - count / 4]};
  }

  [[nodiscard]] Timing per(double count) const { return {median / count, low / count, high / count}; }
};

/// Noise only ever slows a measurement down.
inline Timing faster_of(const Timing& a, const Timing& b) { return b.median < a.median ? b : a; }

}  // namespace halox::app
