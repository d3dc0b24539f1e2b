// exp, the logarithms and pow.
#pragma once

#include "kernels/stage/formulas/primitives.hpp"

namespace halox::kernels::portable {

HALOX_FUNCTION Wide ln_2() { return {0.6931471805599453, 2.3190468138462996e-17}; }
HALOX_FUNCTION Wide log2_e() { return {1.4426950408889634, 2.0355273740931033e-17}; }
HALOX_FUNCTION Wide log10_e() { return {0.4342944819032518, 1.098319650216765e-17}; }

// For whole exponents from -1022 to 1023.
HALOX_FUNCTION double power_of_two(double exponent) {
  return from_bits((to_integer(exponent) + 1023) << kFractionBits);
}

// A positive value near 1 times any whole power of two. With two factors, only the last product leaves the range.
HALOX_FUNCTION double scaled(double value, double exponent) {
  const double half = rint(0.5 * exponent);
  const double result = value * power_of_two(half) * power_of_two(exponent - half);
  const double beyond_range = exponent > 0 ? infinity() : 0;
  return abs(exponent) > 2000 ? beyond_range : result;
}

// The number (1 + excess) 2^exponent.
struct Exponential {
  Wide excess;
  double exponent;
};

static constexpr double exp_coefficient(int n) { return 1 / factorial(n); }

// With x = k ln 2 + r, e^x is e^r 2^k, and |r| <= ln(2) / 2 is small enough for the Taylor series.
HALOX_FUNCTION Exponential exponential(Wide x) {
  const double k = rint(x.high * log2_e().high);
  const Wide reduced{fused(-k, ln_2().high, x.high), fused(-k, ln_2().low, x.low)};
  const double r = rounded(reduced);
  return {{reduced.high, fused(r * r, series<exp_coefficient, 2, 13>(r), reduced.low)}, k};
}

HALOX_FUNCTION Wide significand(Exponential e) {
  const Wide sum = ordered_sum(1, e.excess.high);
  return {sum.high, sum.low + e.excess.low};
}

HALOX_FUNCTION double rounded(Exponential e) { return scaled(rounded(significand(e)), e.exponent); }

HALOX_FUNCTION double exp(double x) { return rounded(exponential({x, 0})); }

// The number (1 + s) / (1 - s) 2^exponent. Its logarithm is exponent ln 2 + 2 atanh s, and with |s| < 0.172 the series
// 2 atanh s = 2 s + 2/3 s^3 + 2/5 s^5 + ... gains five bits with each term.
struct LogArgument {
  Wide s;
  double exponent;
};

static constexpr double log_coefficient(int n) { return 2.0 / (2 * n + 1); }

// For positive, finite x.
HALOX_FUNCTION LogArgument log_argument(double x) {
  const bool subnormal = x < 0x1p-1022;
  const Bits bits = bits_of(x * (subnormal ? 0x1p54 : 1));
  // The offset carries into the exponent from sqrt 2 on, which leaves a significand between sqrt(1/2) and sqrt 2.
  const Bits exponent = ((bits + (bits_of(1) - bits_of(0.7071067811865476))) >> kFractionBits) - 1023;
  const double excess = from_bits(bits - (exponent << kFractionBits)) - 1;
  const double s = excess / (2 + excess);
  const double remainder = fused(-s, excess, excess - 2 * s);
  const double inverse_of_divisor = fused(-0.5, s, 0.5);
  return {{s, remainder * inverse_of_divisor}, from_integer(exponent) - (subnormal ? 54 : 0)};
}

// The logarithm of a positive, finite x, to about 58 bits.
HALOX_FUNCTION Wide wide_log(double x) {
  const auto [s, exponent] = log_argument(x);
  const double square = s.high * s.high;
  const double rest = fused(s.high * square, series<log_coefficient, 1, 10>(square), 2 * s.low);
  return ordered_sum(product(ln_2(), exponent), {2 * s.high, rest});
}

// The same to about 64 bits, for which the cubic term must be wide as well.
HALOX_FUNCTION Wide wider_log(double x) {
  const auto [s, exponent] = log_argument(x);
  const Wide square = product(s, s);
  const Wide two_thirds{2.0 / 3, 0x1p-53 / 3};
  const Wide factor = ordered_sum(two_thirds, exact_product(square.high, series<log_coefficient, 2, 12>(square.high)));
  const Wide twice_atanh = ordered_sum({2 * s.high, 2 * s.low}, product(product(s, square), factor));
  return normalised(ordered_sum(product(ln_2(), exponent), twice_atanh));
}

// What any logarithm of x is, given its value in case that x is positive and finite.
HALOX_FUNCTION double with_log_limits(double x, double ordinary) {
  const double if_positive = x < infinity() ? ordinary : x;
  const double otherwise = x == 0 ? -infinity() : not_a_number();
  return x > 0 ? if_positive : otherwise;
}

HALOX_FUNCTION double log(double x) { return with_log_limits(x, rounded(wide_log(x))); }
HALOX_FUNCTION double log2(double x) { return with_log_limits(x, rounded(product(normalised(wide_log(x)), log2_e()))); }
HALOX_FUNCTION double log10(double x) {
  return with_log_limits(x, rounded(product(normalised(wide_log(x)), log10_e())));
}

// e^(y ln x). The absolute error of y ln x, which reaches 745, is the relative error of the result: hence 64 bits.
HALOX_FUNCTION double pow(double x, double y) {
  const double base = abs(x);
  // The logarithm of 0 or infinity is infinite, and a NaN stays one.
  const Wide logarithm = wider_log(base);
  const Wide exponent = product({with_log_limits(base, logarithm.high), logarithm.low}, y);
  const double magnitude = base == 1 && abs(y) == infinity() ? 1 : rounded(exponential(exponent));

  const double if_whole = rint(0.5 * y) == 0.5 * y ? magnitude : times_sign_of(magnitude, x);
  const double if_fractional = x < 0 && x > -infinity() ? not_a_number() : magnitude;
  const double result = rint(y) == y ? if_whole : if_fractional;
  return x == 1 || y == 0 ? 1 : result;
}

}  // namespace halox::kernels::portable
