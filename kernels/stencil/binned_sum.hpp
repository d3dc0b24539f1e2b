// A sum of doubles whose bits do not depend on the order of its terms.
//
// Exponents are cut into bins of 40 bits at fixed places. Each term is split into its integer digit in each
// bin, and the digits of the three highest bins in use are added as integers, with no carry between bins. What
// is dropped is below 2^-80 of the largest term, and is the same whichever terms came first.
#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

struct BinnedSum {
  __extension__ using Digits = __int128;

  static constexpr int bins = 3;
  static constexpr int bin_bits = 40;
  static constexpr double bin_base = 0x1p40;
  static constexpr int lowest_top = -25;  // 2^(25 * 40) is still a double.

  std::array<Digits, bins> digits{};  ///< digits[b] counts units of 2^((top - b) * bin_bits).
  int top = lowest_top;
  bool finite = true;

  /// The bin of the leading bit of a finite magnitude.
  HALOX_HOST_DEVICE static int bin_of(double magnitude) {
    if (magnitude < 0x1p-1000) return lowest_top;
    return (std::ilogb(magnitude) - lowest_top * bin_bits) / bin_bits + lowest_top;
  }

  /// The factor that brings bin `top` to the units place.
  HALOX_HOST_DEVICE static double scale_of(int top) { return std::ldexp(1.0, -top * bin_bits); }

  HALOX_HOST_DEVICE static BinnedSum of(double term) {
    if (!std::isfinite(term)) return {.finite = false};
    BinnedSum sum{.top = bin_of(std::fabs(term))};
    double rest = term * scale_of(sum.top);
    for (Digits& digit : sum.digits) {
      const double whole = std::trunc(rest);
      digit = static_cast<Index>(whole);
      rest = (rest - whole) * bin_base;
    }
    return sum;
  }

  HALOX_HOST_DEVICE friend BinnedSum operator+(const BinnedSum& a, const BinnedSum& b) {
    BinnedSum sum = a.raised_to(b.top);
    const BinnedSum other = b.raised_to(a.top);
    for (int bin = 0; bin < bins; ++bin) sum.digits[bin] += other.digits[bin];
    sum.finite = a.finite && b.finite;
    return sum;
  }

  [[nodiscard]] double value() const {
    if (!finite) return std::numeric_limits<double>::quiet_NaN();
    long double total = 0;
    for (int bin = bins - 1; bin >= 0; --bin) total = total / bin_base + static_cast<long double>(digits[bin]);
    return static_cast<double>(std::ldexp(total, top * bin_bits));
  }

 private:
  /// With a top bin of at least `least_top`. It moves a bin at a time, since an index that is known only at run time
  /// would put the digits in a GPU's local memory.
  [[nodiscard]] HALOX_HOST_DEVICE BinnedSum raised_to(int least_top) const {
    BinnedSum raised = *this;
    if (least_top <= top) return raised;
    for (int moved = 0; moved < bins; ++moved) {
      if (top + moved < least_top) raised.digits = {0, raised.digits[0], raised.digits[1]};
    }
    raised.top = least_top;
    return raised;
  }
};

}  // namespace halox::kernels
