// The hyperbolic functions and their inverses, in forms that neither cancel near zero nor overflow early.
#pragma once

#include "kernels/stage/formulas/exponentials.hpp"
#include "kernels/stage/formulas/primitives.hpp"

namespace halox::kernels::portable {

// e^x / 2, which is still finite where e^x has just overflowed.
HALOX_FUNCTION double half_exp(double x) {
  const Exponential whole = exponential({x, 0});
  return rounded(Exponential{whole.excess, whole.exponent - 1});
}

// e^x - 1, for x from 0 to 700.
HALOX_FUNCTION double exp_minus_one(double x) {
  const auto [excess, exponent] = exponential({x, 0});
  const double scale = power_of_two(exponent);
  return fused(scale, excess.low, fused(scale, excess.high, scale - 1));
}

// ln(1 + x) + doublings ln 2. What the rounding of 1 + x loses comes back through the derivative.
HALOX_FUNCTION double log_of_one_plus(double x, double doublings) {
  const Wide sum = exact_sum(1, x);
  const Wide logarithm = ordered_sum(wide_log(sum.high), product(ln_2(), doublings));
  return with_log_limits(sum.high, logarithm.high + (logarithm.low + sum.low / sum.high));
}

static constexpr double sinh_coefficient(int n) { return 1 / factorial(2 * n + 1); }

HALOX_FUNCTION double sinh(double x) {
  const double a = abs(x);
  const double near_zero = fused(a * a * a, series<sinh_coefficient, 1, 8>(a * a), a);
  const double half = half_exp(a);
  const double elsewhere = half - 0.25 / half;
  return times_sign_of(a < 1 ? near_zero : elsewhere, x);
}

HALOX_FUNCTION double cosh(double x) {
  const double half = half_exp(abs(x));
  return half + 0.25 / half;
}

HALOX_FUNCTION double tanh(double x) {
  const double a = abs(x);
  const double grown = exp_minus_one(2 * a);
  const double ratio = grown / (grown + 2);
  return times_sign_of(a > 20 ? 1 : ratio, x);
}

// From here on x^2 + 1 and x^2 - 1 round to x^2, so that asinh and acosh are ln 2x, and need no square to overflow.
static constexpr double kDwarfsOne = 0x1p28;

// ln(x + sqrt(x^2 + 1))
HALOX_FUNCTION double asinh(double x) {
  const double a = abs(x);
  const double excess = a + a * a / (1 + sqrt(fused(a, a, 1.0)));
  const bool large = a > kDwarfsOne;
  return times_sign_of(log_of_one_plus(large ? a - 1 : excess, large ? 1 : 0), x);
}

// ln(x + sqrt(x^2 - 1))
HALOX_FUNCTION double acosh(double x) {
  const double excess = (x - 1) + sqrt(fused(x, x, -1.0));
  const bool large = x > kDwarfsOne;
  const double result = log_of_one_plus(large ? x - 1 : excess, large ? 1 : 0);
  return x < 1 ? not_a_number() : result;
}

// ln((1 + x) / (1 - x)) / 2
HALOX_FUNCTION double atanh(double x) {
  const double a = abs(x);
  return times_sign_of(0.5 * log_of_one_plus(2 * a / (1 - a), 0), x);
}

}  // namespace halox::kernels::portable
