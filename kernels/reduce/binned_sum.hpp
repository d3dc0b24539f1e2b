// A sum of doubles whose bits do not depend on the order of its terms.
//
// Exponents are cut into bins of 40 bits at fixed places. Each term is split into its integer digit in each
// bin, and the digits of the three highest bins in use are added as integers, with no carry between bins. What
// is dropped is below 2^-80 of the largest term, and is the same whichever terms came first.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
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

  static constexpr int exponent_bias = 1023;
  static constexpr int exponent_of_infinity = 2047;

  /// As a double stores it, with the bias.
  static constexpr int exponent_of(double term) {
    return static_cast<int>(std::bit_cast<std::uint64_t>(term) >> 52U) & exponent_of_infinity;
  }

  /// The bin of the leading bit.
  static constexpr int bin_of_exponent(int exponent) {
    return std::max(exponent - exponent_bias - lowest_top * bin_bits, 0) / bin_bits + lowest_top;
  }
  static constexpr int bin_of(double term) { return bin_of_exponent(exponent_of(term)); }

  /// The factor that brings bin `top` to the units place.
  static constexpr double scale_of(int top) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent_bias - top * bin_bits) << 52U);
  }

  /// Moves digits from under the bin `from` to under the higher bin `to`. It moves a bin at a time, since an index that
  /// is known only at run time would put them in a GPU's local memory.
  template <class Digit>
  static constexpr void raise(std::array<Digit, bins>& digits, int from, int to) {
    for (int moved = 0; moved < bins; ++moved) {
      if (from + moved < to) digits = {0, digits[0], digits[1]};
    }
  }

  HALOX_HOST_DEVICE static BinnedSum of(double term) {
    if (!std::isfinite(term)) return {.finite = false};
    BinnedSum sum{.top = bin_of(term)};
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
  [[nodiscard]] HALOX_HOST_DEVICE BinnedSum raised_to(int least_top) const {
    BinnedSum raised = *this;
    if (least_top <= top) return raised;
    raise(raised.digits, top, least_top);
    raised.top = least_top;
    return raised;
  }
};

}  // namespace halox::kernels
