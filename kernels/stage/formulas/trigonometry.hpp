// The circular functions and their inverses. sin, cos and tan are NaN beyond |x| = 2^48, where neighbouring doubles
// are 3.6 degrees apart: to go further would take a table of the digits of pi.
#pragma once

#include "kernels/stage/formulas/primitives.hpp"

namespace halox::kernels::portable {

HALOX_FUNCTION Wide half_pi() { return {1.5707963267948966, 6.123233995736766e-17}; }

// An angle of whole quarter turns, and a rest of at most pi/4, or slightly more for the largest angles.
struct Angle {
  Bits quarters;
  Wide rest;
};

// Near a multiple of pi/2 the leading bits cancel, so it is taken off in three parts, of 160 bits in all.
HALOX_FUNCTION Angle in_quarter_turns(double x) {
  constexpr double third_part = -1.4973849048591698e-33;
  const double k = rint(x * (1 / half_pi().high));
  const Wide second = exact_product(-k, half_pi().low);
  const Wide rest = exact_sum(fused(-k, half_pi().high, x), second.high);
  return {to_integer(k), ordered_sum(rest.high, rest.low + fused(-k, third_part, second.low))};
}

HALOX_FUNCTION double if_reducible(double x, double value) { return abs(x) <= 0x1p48 ? value : not_a_number(); }

static constexpr double sin_coefficient(int n) { return alternating(n) / factorial(2 * n + 1); }
static constexpr double cos_coefficient(int n) { return alternating(n) / factorial(2 * n); }

// Taylor series in the high part. The low part enters through the derivative.
HALOX_FUNCTION Wide sin_of_rest(Wide r) {
  const double square = r.high * r.high;
  const double shift = r.low * fused(-0.5, square, 1.0);
  return {r.high, fused(r.high * square, series<sin_coefficient, 1, 8>(square), shift)};
}

HALOX_FUNCTION Wide cos_of_rest(Wide r) {
  const Wide square = exact_product(r.high, r.high);
  const Wide parabola = ordered_sum(1, -0.5 * square.high);
  const double shift = parabola.low - fused(r.high, r.low, 0.5 * square.low);
  return {parabola.high, fused(square.high * square.high, series<cos_coefficient, 2, 8>(square.high), shift)};
}

// Each quarter turn leads one step along sin, cos, -sin, -cos.
HALOX_FUNCTION double sin_of(Angle angle) {
  const double sine = rounded(sin_of_rest(angle.rest));
  const double cosine = rounded(cos_of_rest(angle.rest));
  return times_sign_of((angle.quarters & 1) == 0 ? sine : cosine, from_bits(angle.quarters << 62));
}

HALOX_FUNCTION double sin(double x) { return if_reducible(x, times_sign_of(sin_of(in_quarter_turns(abs(x))), x)); }

HALOX_FUNCTION double cos(double x) {
  const auto [quarters, rest] = in_quarter_turns(x);
  return if_reducible(x, sin_of({quarters + 1, rest}));
}

// A quarter turn changes sin / cos to -cos / sin.
HALOX_FUNCTION double tan(double x) {
  const auto [quarters, rest] = in_quarter_turns(abs(x));
  const Wide sine = normalised(sin_of_rest(rest));
  const Wide cosine = normalised(cos_of_rest(rest));
  const bool even = (quarters & 1) == 0;
  const Wide above{even ? sine.high : -cosine.high, even ? sine.low : -cosine.low};
  const Wide below{even ? cosine.high : sine.high, even ? cosine.low : sine.low};
  return if_reducible(x, times_sign_of(quotient(above, below), x));
}

static constexpr double atan_coefficient(int n) { return alternating(n) / (2 * n + 1); }

// atan(rise / run) for 0 <= rise <= run. Turning the point back by the angle of the nearest of the slopes 0, 1/2 and 1
// leaves a slope t of at most 1/4 for the Taylor series.
HALOX_FUNCTION Wide angle_in_first_octant(double rise, double run) {
  const double slope = (4 * rise > run ? 0.5 : 0) + (4 * rise > 3 * run ? 0.5 : 0);
  const Wide atan_of_half{0.4636476090008061, 2.2698777452961687e-17};
  const Wide turned{slope == 0.5 ? atan_of_half.high : slope * (0.5 * half_pi().high),
                    slope == 0.5 ? atan_of_half.low : slope * (0.5 * half_pi().low)};
  const double t = fused(-slope, run, rise) / fused(slope, rise, run);
  return ordered_sum(turned, {t, t * t * t * series<atan_coefficient, 1, 12>(t * t)});
}

HALOX_FUNCTION double atan2(double y, double x) {
  const bool steep = abs(y) > abs(x);
  const double shorter = steep ? abs(x) : abs(y);
  const double longer = steep ? abs(y) : abs(x);
  // Only the ratio counts, so both sides are moved away from the ends of the range.
  const double scale = longer > 0x1p500 ? 0x1p-4 : 0x1p60;
  const Wide octant = angle_in_first_octant(shorter * scale, longer * scale);
  // C gives a direction to the origin and to infinite points too. A NaN on either side fails both tests.
  const bool degenerate = longer + shorter == 0 || (longer == infinity() && shorter <= longer);
  const double limit = shorter == infinity() ? 0.5 * half_pi().high : 0;
  const Wide angle{degenerate ? limit : octant.high, degenerate ? 0 : octant.low};

  // That angle is measured from the nearest axis, forwards or backwards.
  const double quarters = steep ? 1 : 1 - times_sign_of(1, x);
  const double direction = times_sign_of(steep ? -1 : 1, x);
  const Wide total = ordered_sum(product(half_pi(), quarters), {direction * angle.high, direction * angle.low});
  return times_sign_of(rounded(total), y);
}

HALOX_FUNCTION double atan(double x) { return atan2(x, 1); }
HALOX_FUNCTION double asin(double x) { return atan2(x, sqrt(fused(-x, x, 1.0))); }
HALOX_FUNCTION double acos(double x) { return atan2(sqrt(fused(-x, x, 1.0)), x); }

}  // namespace halox::kernels::portable
