// What is reported of a field. Every part is independent of the order in which cells are visited.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/reduce/binned_sum.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::kernels {

/// The extrema and the checksum.
struct Fingerprint {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  std::uint64_t checksum = 0;

  template <class T>
  static constexpr Fingerprint of(T value, Index number) {
    const double without_minus_zero = static_cast<double>(value) + 0.0;  // min(0, -0) depends on the order.
    return {without_minus_zero, without_minus_zero, cell_hash(number, std::bit_cast<BitsOf<T>>(value))};
  }

  friend constexpr Fingerprint operator+(const Fingerprint& a, const Fingerprint& b) {
    return {b.min < a.min ? b.min : a.min, b.max > a.max ? b.max : a.max, a.checksum + b.checksum};
  }
};

/// What a sum adds up for each cell.
struct Summand {
  enum Kind { value, square, squared_difference, product };

  Kind kind = value;
  double scale = 1;  ///< A power of two, applied before any square, to keep that in range.

  [[nodiscard]] constexpr bool reads_two_arrays() const { return kind == squared_difference || kind == product; }
};

template <class Value>
constexpr Value summand_of(Summand summand, Value value, Value other) {
  if (summand.kind == Summand::squared_difference) value -= other;
  if (summand.kind == Summand::product) return value * other;
  value *= summand.scale;
  return summand.kind == Summand::value ? value : value * value;
}

}  // namespace halox::kernels
