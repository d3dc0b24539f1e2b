// erf and erfc. Each is computed where it is the smaller one, roughly, and the other is its difference from 1.
#pragma once

#include "kernels/stage/formulas/exponentials.hpp"
#include "kernels/stage/formulas/primitives.hpp"

namespace halox::kernels::portable {

static constexpr double erf_coefficient(int n) { return alternating(n) / (factorial(n) * (2 * n + 1)); }

// The Taylor series, for |x| <= 1/2.
HALOX_FUNCTION double erf_near_zero(double x) {
  const Wide two_over_root_pi{1.1283791670955126, 1.533545961316588e-17};
  const double rest = x * x * series<erf_coefficient, 1, 12>(x * x);
  return fused(x, two_over_root_pi.high, x * fused(rest, two_over_root_pi.high, two_over_root_pi.low));
}

// (x + 1/2) e^(x^2) erfc x, which stays between 0.57 and 0.65 for x from 1/2 to 28. The polynomial in
// t = (x - 4) / (x + 4) interpolates it at the 22 Chebyshev nodes of t's interval [-7/9, 3/4], and is off by 2e-18.
HALOX_FUNCTION Wide levelled_erfc(double x) {
  const double t = (x - 4) / (x + 4);
  const double slope = polynomial(
      t, -0.06981055842028126, 0.007689826051309513, 0.0340485271273474, -0.05051953301812687, 0.046866417499143755,
      -0.033165182906803564, 0.018583757769094465, -0.00809886701913296, 0.0025159849878069068, -0.0003788867243381404,
      -9.962835672520358e-05, 7.531124756132392e-05, -1.2199491904567277e-05, -5.61236612367505e-06,
      2.8543214022024073e-06, 1.4977895342783538e-07, -4.11279781603036e-07, 3.3512264168644856e-08,
      5.284012567910479e-08, -6.112024151576194e-09, -5.2383593373341855e-09);
  const Wide at_four{0.6164975593127763, -2.192809098751334e-17};
  return ordered_sum(at_four.high, fused(t, slope, at_four.low));
}

// For x >= 1/2. The square is exact, since e^(-x^2) would magnify its rounding error x^2 times.
HALOX_FUNCTION double erfc_of_tail(double x) {
  const Exponential bell = exponential(exact_product(-x, x));
  const Wide numerator = product(normalised(significand(bell)), levelled_erfc(x));
  const double result = scaled(quotient(numerator, ordered_sum(x, 0.5)), bell.exponent);
  return x > 28 ? 0 : result;
}

HALOX_FUNCTION double erf(double x) {
  const double a = abs(x);
  const double near_zero = erf_near_zero(a);
  const double tail = erfc_of_tail(a);
  return times_sign_of(a < 0.5 ? near_zero : 1 - tail, x);
}

HALOX_FUNCTION double erfc(double x) {
  const double near_zero = 1 - erf_near_zero(x);
  const double tail = erfc_of_tail(abs(x));
  const double elsewhere = x < 0 ? 2 - tail : tail;
  return abs(x) < 0.5 ? near_zero : elsewhere;
}

}  // namespace halox::kernels::portable
