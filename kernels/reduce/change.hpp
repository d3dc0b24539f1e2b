// What a check needs to know of one step: how much it changed a field.
#pragma once

#include "kernels/reduce/statistics.hpp"

namespace halox::kernels {

/// Brings the square of any double into range, as a factor or as a divisor.
constexpr double rescue_scale = 0x1p600;

/// The sum of the squared differences. The step may be overwritten before the total over all ranks shows that this sum
/// has left the range of doubles, so a part that could cause that is also summed to scale.
struct Change {
  BinnedSum squares;
  BinnedSum scaled_up;    ///< Whole if all squares are below 2^-800.
  BinnedSum scaled_down;  ///< Whole if their sum overflows: a square below 2^800 then has no digit in it.
  bool field_is_finite = true;

  /// Adds some cells. sum_of(summand, least_top) sums them, and may leave out the bins that `least_top` would drop.
  template <class SumOf>
  void add(SumOf sum_of) {
    constexpr int far_bin = 800 / BinnedSum::bin_bits;
    const auto add_to = [&](BinnedSum& sum, double scale) {
      sum = sum + sum_of(Summand{Summand::squared_difference, scale}, sum.top);
    };
    add_to(squares, 1);
    if (squares.finite && squares.top < -far_bin) add_to(scaled_up, rescue_scale);
    if (!squares.finite || squares.top >= far_bin) add_to(scaled_down, 1 / rescue_scale);
    // A difference of finite values may overflow, so the field itself has the last word.
    if (!squares.finite) field_is_finite = field_is_finite && sum_of(Summand{}, BinnedSum::lowest_top).finite;
  }

  [[nodiscard]] const BinnedSum& at_scale(double scale) const {
    if (scale == 1) return squares;
    return scale > 1 ? scaled_up : scaled_down;
  }

  friend Change operator+(const Change& a, const Change& b) {
    return {a.squares + b.squares, a.scaled_up + b.scaled_up, a.scaled_down + b.scaled_down,
            a.field_is_finite && b.field_is_finite};
  }
};

}  // namespace halox::kernels
