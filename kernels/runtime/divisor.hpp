// A GPU has no instruction that divides integers. By a number that is known before the launch, a product will do.
#pragma once

#include <bit>
#include <cstdint>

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
      : value_(value),
        shift_(std::bit_width(value - 1)),
        factor_(static_cast<unsigned>((((std::uint64_t{1} << shift_) - value) << 32U) / value + 1)) {}

  [[nodiscard]] constexpr unsigned value() const { return value_; }

  [[nodiscard]] constexpr Division divide(unsigned number) const {
    const unsigned quotient = (static_cast<unsigned>(std::uint64_t{number} * factor_ >> 32U) + number) >> shift_;
    return {quotient, number - quotient * value_};
  }

 private:
  unsigned value_ = 1;
  unsigned shift_ = 0;
  unsigned factor_ = 1;
};

}  // namespace halox::kernels
