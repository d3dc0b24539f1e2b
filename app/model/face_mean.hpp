// The material on a face between two cells.
#pragma once

#include <cmath>
#include <span>

#include "app/input/equation_section.hpp"
#include "kernels/sample/setup_functions.hpp"

namespace halox::app {

using kernels::harmonic_mean;
using kernels::harmonic_mean_in_range;

inline double face_mean(FaceMean kind, double a, double b) {
  return kind == FaceMean::arithmetic ? a / 2 + b / 2 : harmonic_mean(a, b);
}

/// `factor` times each pair's mean. The test for overflow stays out of the first loop, which would take twice as long.
template <class T>
void face_means(FaceMean kind, const double* a, const double* b, double factor, std::span<T> means) {
  if (kind == FaceMean::arithmetic) {
    for (std::size_t n = 0; n < means.size(); ++n) means[n] = static_cast<T>(factor * face_mean(kind, a[n], b[n]));
    return;
  }
  double largest_sum = 0;
#pragma omp simd reduction(max : largest_sum)
  for (std::size_t n = 0; n < means.size(); ++n) {
    largest_sum = largest_sum > a[n] + b[n] ? largest_sum : a[n] + b[n];
    means[n] = static_cast<T>(factor * harmonic_mean_in_range(a[n], b[n]));
  }
  if (std::isfinite(largest_sum)) return;
  for (std::size_t n = 0; n < means.size(); ++n) means[n] = static_cast<T>(factor * harmonic_mean(a[n], b[n]));
}

}  // namespace halox::app
