// The operators and functions of formulas.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "halox/index.hpp"

namespace halox::app {

using Operands = std::array<const double*, 3>;

struct Operation {
  std::string_view name;
  int operands;
  /// Works on `count` cells at once.
  void (*apply)(double* results, const Operands& operands, Index count);
};

/// Those that a formula calls by name. `noise` takes the cell's number after its seed.
std::span<const Operation> functions();

/// A function, or an operator by its symbol; the sign is "negate", the conditional "?", and a * b + c rounded once
/// "fused". Null for other names.
const Operation* operation_named(std::string_view name);

}  // namespace halox::app
