// What the elementary functions are made of: operations whose result IEEE 754 fixes to the last bit.
//
// The math libraries of CPUs and GPUs round differently. Functions made of these operations alone give the same bits
// on both, but for the sign and payload of a NaN, provided that the compiler fuses nothing by itself.
//
// The text is also compiled at run time, so it is C++17 and needs no standard header. Everything is static, since it is
// compiled for several instruction sets. Cases are told apart by selecting among values that are all computed, so that
// loops vectorise: a value that is not selected may well be nonsense.
#pragma once

namespace halox::kernels::portable {

using Bits = unsigned long long;

#ifdef __CUDACC__
#define HALOX_FUNCTION __device__ static inline
HALOX_FUNCTION double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
HALOX_FUNCTION float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
HALOX_FUNCTION Bits bits_of(double x) { return static_cast<Bits>(__double_as_longlong(x)); }
HALOX_FUNCTION double from_bits(Bits bits) { return __longlong_as_double(static_cast<long long>(bits)); }
HALOX_FUNCTION double sqrt(double x) { return __dsqrt_rn(x); }
HALOX_FUNCTION double abs(double x) { return ::fabs(x); }
HALOX_FUNCTION double floor(double x) { return ::floor(x); }
HALOX_FUNCTION double ceil(double x) { return ::ceil(x); }
HALOX_FUNCTION double rint(double x) { return ::rint(x); }
HALOX_FUNCTION double round(double x) { return ::round(x); }
#else
#define HALOX_FUNCTION static inline
HALOX_FUNCTION double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
HALOX_FUNCTION float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
HALOX_FUNCTION Bits bits_of(double x) { return __builtin_bit_cast(Bits, x); }
HALOX_FUNCTION double from_bits(Bits bits) { return __builtin_bit_cast(double, bits); }
HALOX_FUNCTION double sqrt(double x) { return __builtin_sqrt(x); }
HALOX_FUNCTION double abs(double x) { return __builtin_fabs(x); }
HALOX_FUNCTION double floor(double x) { return __builtin_floor(x); }
HALOX_FUNCTION double ceil(double x) { return __builtin_ceil(x); }
HALOX_FUNCTION double rint(double x) { return __builtin_rint(x); }    // Halves go to the even neighbour.
HALOX_FUNCTION double round(double x) { return __builtin_round(x); }  // Halves go away from zero.
#endif

static constexpr Bits kSignBit = 1ULL << 63;
static constexpr int kFractionBits = 52;

HALOX_FUNCTION double infinity() { return from_bits(0x7ffULL << kFractionBits); }
HALOX_FUNCTION double not_a_number() { return from_bits(0xfffULL << (kFractionBits - 1)); }

// The value, negated if x has its sign bit set, as -0 has.
HALOX_FUNCTION double times_sign_of(double value, double x) {
  return from_bits(bits_of(value) ^ (bits_of(x) & kSignBit));
}

// Doubles near this one are 1 apart, so its last bits count whole numbers. Adding it stands in for the conversions
// between doubles and 64-bit integers, which AVX2 lacks. They hold up to 2^51, in two's complement.
static constexpr double kUnitSpaced = 0x1.8p52;
HALOX_FUNCTION Bits to_integer(double whole) { return bits_of(whole + kUnitSpaced) - bits_of(kUnitSpaced); }
HALOX_FUNCTION double from_integer(Bits integer) { return from_bits(bits_of(kUnitSpaced) + integer) - kUnitSpaced; }

// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
template <typename... Higher>
HALOX_FUNCTION double polynomial(double x, double lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
    return fused(polynomial(x, higher...), x, lowest);
  }
}

// coefficient(first) + coefficient(first + 1) x + ..., up to coefficient(last). The compiler works out each of them.
template <double (*coefficient)(int), int first, int last>
HALOX_FUNCTION double series(double x) {
  constexpr double lowest = coefficient(first);
  if constexpr (first == last) {
    return lowest;
  } else {
    return fused(series<coefficient, first + 1, last>(x), x, lowest);
  }
}

static constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static constexpr double alternating(int n) { return n % 2 == 0 ? 1 : -1; }

// The number high + low, kept as two doubles, for the steps that need more than 53 bits.
struct Wide {
  double high;
  double low;
};

HALOX_FUNCTION double rounded(Wide a) { return a.high + a.low; }

HALOX_FUNCTION Wide exact_product(double a, double b) {
  const double product = a * b;
  return {product, fused(a, b, -product)};
}

HALOX_FUNCTION Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double share_of_b = sum - a;
  return {sum, (a - (sum - share_of_b)) + (b - share_of_b)};
}

// The same in half the operations, where `larger` is zero or not smaller in magnitude.
HALOX_FUNCTION Wide ordered_sum(double larger, double smaller) {
  const double sum = larger + smaller;
  return {sum, smaller - (sum - larger)};
}

HALOX_FUNCTION Wide ordered_sum(Wide larger, Wide smaller) {
  const Wide sum = ordered_sum(larger.high, smaller.high);
  return {sum.high, sum.low + (larger.low + smaller.low)};
}

// Moves all that fits into the high part. Products and quotients need that, since they neglect low * low.
HALOX_FUNCTION Wide normalised(Wide a) { return ordered_sum(a.high, a.low); }

HALOX_FUNCTION Wide product(Wide a, double b) {
  const Wide leading = exact_product(a.high, b);
  return {leading.high, fused(a.low, b, leading.low)};
}

HALOX_FUNCTION Wide product(Wide a, Wide b) {
  const Wide most = product(a, b.high);
  return {most.high, fused(a.high, b.low, most.low)};
}

HALOX_FUNCTION double quotient(Wide a, Wide b) {
  const double inverse = 1 / b.high;
  const double guess = a.high * inverse;
  const double remainder = fused(-guess, b.high, a.high) + fused(-guess, b.low, a.low);
  return fused(remainder, inverse, guess);
}

}  // namespace halox::kernels::portable
