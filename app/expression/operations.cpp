#include "app/expression/operations.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/sample/setup_functions.hpp"
#include "kernels/stage/cpu/vector_kernels.hpp"

namespace halox::app {
namespace {

// clang-format off
constexpr auto all_operations = std::to_array<Operation>({
    {"+", 2, "add"},      {"-", 2, "subtract"}, {"*", 2, "multiply"}, {"/", 2, "divide"},    {"^", 2, "", "pow"},
    {"<", 2, "less"},     {">", 2, "greater"},  {"<=", 2, "at_most"}, {">=", 2, "at_least"}, {"==", 2, "equal"},
    {"!=", 2, "unequal"}, {"&&", 2, "both"},    {"||", 2, "either"},  {"?", 3, "choose"},    {"negate", 1, "negate"},
    {"fused", 3, "fused"},
    // From here on, those that a formula calls by name.
    {"abs", 1, "magnitude"}, {"acos", 1}, {"acosh", 1}, {"asin", 1}, {"asinh", 1}, {"atan", 1}, {"atan2", 2}, {"atanh", 1},
    {"ceil", 1}, {"cos", 1}, {"cosh", 1}, {"erf", 1}, {"erfc", 1}, {"exp", 1}, {"floor", 1}, {"ln", 1, "", "log"},
    {"log", 1}, {"log10", 1}, {"log2", 1}, {"max", 2, "greatest"}, {"min", 2, "least"}, {"mod", 2}, {"noise", 2},
    {"pow", 2}, {"rint", 1}, {"round", 1}, {"sign", 1, "sign"}, {"sin", 1}, {"sinh", 1}, {"sqrt", 1}, {"tan", 1},
    {"tanh", 1}});
// clang-format on

/// No stage has this one.
void noise(double* results, const Operands& rows, Index count) {
  std::transform(rows[0], rows[0] + count, rows[1], results, kernels::noise);
}

}  // namespace

void Operation::apply(double* results, const Operands& rows, Index count) const {
  static const auto on_rows = [] {
    const auto named = kernels::vector_kernels<double>("").row_operation;
    std::array<kernels::RowOperation<double>, all_operations.size()> found{};
    std::ranges::transform(all_operations, found.begin(), [&](const Operation& one) {
      return one.name == "noise" ? noise : named(one.arithmetic.empty() ? one.function : one.arithmetic);
    });
    return found;
  }();
  on_rows[this - all_operations.data()](results, rows, count);
}

std::span<const Operation> functions() {
  return {operation_named("abs"), all_operations.data() + all_operations.size()};
}

const Operation* operation_named(std::string_view name) {
  const auto* const found = std::ranges::find(all_operations, name, &Operation::name);
  return found == all_operations.end() ? nullptr : found;
}

std::optional<int> small_whole_exponent(double exponent) {
  if (exponent == 0 || exponent != std::trunc(exponent) || std::abs(exponent) > 8) return std::nullopt;
  return static_cast<int>(exponent);
}

}  // namespace halox::app
