// The operators and functions of formulas. The host and every kind of stage compute them with the same code, that of
// kernels/stage/formulas/, so a function has the same bits wherever it is evaluated.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "halox/index.hpp"

namespace halox::app {

using Operands = std::array<const double*, 3>;

struct Operation {
  std::string_view name;  ///< In a formula.
  int operands;
  std::string_view
      arithmetic{};  ///< Its name in kernels/stage/formulas/arithmetic.hpp, if it works in the run's precision.
  std::string_view function = name;  ///< Otherwise, that of the function that works in double.

  [[nodiscard]] bool is_a_power() const { return function == "pow"; }
  /// Works on `count` cells at once.
  void apply(double* results, const Operands& rows, Index count) const;
};

/// Those that a formula calls by name. `noise` takes the cell's number after its seed.
std::span<const Operation> functions();

/// A function, or an operator by its symbol; the sign is "negate", the conditional "?", and a * b + c rounded once
/// "fused". Null for other names.
const Operation* operation_named(std::string_view name);

/// A power whose exponent is a small, whole constant is taken by multiplying, which is far quicker.
std::optional<int> small_whole_exponent(double exponent);

/// For an exponent from 1 up.
template <class Value, class Multiply>
Value power_by_multiplying(Value base, int exponent, Multiply multiply) {
  if (exponent <= 2) return exponent == 1 ? base : multiply(base, base);
  const Value larger = power_by_multiplying(base, exponent - exponent / 2, multiply);
  return multiply(larger, power_by_multiplying(base, exponent / 2, multiply));
}

}  // namespace halox::app
