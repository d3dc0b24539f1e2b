// A GPU has no instruction that divides integers. By a number that is known before the launch, a product will do.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace halox::kernels {

/// For numbers below 2^31.
class Divisor {
 public:
  struct Division {
    unsigned quotient;
    unsigned remainder;
  };

  constexpr Divisor() = default;
  constexpr explicit Divisor(unsigned value)
      : minus_value_(0U - value),
        shift_(std::bit_width(value - 1)),
        factor_(static_cast<unsigned>((((std::uint64_t{1} << shift_) - value) << 32U) / value + 1)) {}

  [[nodiscard]] constexpr unsigned value() const { return 0U - minus_value_; }

  [[nodiscard]] constexpr Division divide(unsigned number) const {
    const unsigned quotient = (high_half_of_product(number, factor_) + number) >> shift_;
    return {quotient, number + quotient * minus_value_};
  }

 private:
  static constexpr unsigned high_half_of_product(unsigned a, unsigned b) {
#ifdef __CUDA_ARCH__
    if (!std::is_constant_evaluated()) return __umulhi(a, b);  // nvcc would compute both halves.
#endif
    return static_cast<unsigned>(std::uint64_t{a} * b >> 32U);
  }

  unsigned minus_value_ = 0U - 1;  ///< Negated, so that a remainder is one multiply-add.
  unsigned shift_ = 0;
  unsigned factor_ = 1;
};

}  // namespace halox::kernels
