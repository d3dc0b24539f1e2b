// The functions that set-up needs and no stage does, for both the host and a GPU.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/runtime/hash.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

/// From 0 up to 1. NaN for a seed that is no whole number.
HALOX_HOST_DEVICE inline double noise(double seed, double cell_number) {
  if (seed != std::trunc(seed) || std::abs(seed) > 0x1p62) return std::numeric_limits<double>::quiet_NaN();
  const auto bits = static_cast<std::uint64_t>(static_cast<Index>(seed));
  return static_cast<double>(cell_hash(static_cast<Index>(cell_number), bits) >> 11U) * 0x1p-53;
}

/// For two whose sum is finite. Exactly the value where they are equal, and zero where either is.
HALOX_HOST_DEVICE inline double harmonic_mean_in_range(double a, double b) {
  const double low = a < b ? a : b;
  const double high = b < a ? a : b;
  const double mean = 2 * low * (high / (a + b));
  return a == b ? a : mean;
}

HALOX_HOST_DEVICE inline double harmonic_mean(double a, double b) {
  return std::isinf(a + b) ? 2 * harmonic_mean_in_range(a / 2, b / 2) : harmonic_mean_in_range(a, b);
}

}  // namespace halox::kernels
