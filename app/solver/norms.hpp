// Means and norms that hold over the whole range of doubles.
//
// A square leaves the range long before its value does. Where the total shows that, the sum is taken again with every
// value scaled by a power of two. All ranks see one total, so the bits do not depend on the split.
#pragma once

#include <functional>

#include "kernels/reduce/change.hpp"

namespace halox::app {

/// The total over all ranks, with each value multiplied by `scale` first.
using ScaledSum = std::function<kernels::BinnedSum(double scale)>;

using kernels::rescue_scale;

inline double mean_of(const ScaledSum& values, double count) {
  const double plain = values(1).value();
  return std::isinf(plain) ? values(1 / rescue_scale).value() / count * rescue_scale : plain / count;
}

/// The 2-norm; or, given the number of cells, the root mean square.
inline double root_of(const ScaledSum& squares, double count = 1) {
  constexpr double clear_of_underflow = 0x1p-800;
  const double plain = squares(1).value();
  if (std::isfinite(plain) && plain >= clear_of_underflow) return std::sqrt(plain / count);
  const double scale = std::isfinite(plain) ? rescue_scale : 1 / rescue_scale;
  return std::sqrt(squares(scale).value() / count) / scale;
}

}  // namespace halox::app
