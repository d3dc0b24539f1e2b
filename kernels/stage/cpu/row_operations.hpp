// The operations of formulas/, on a row of cells. Generated source calls the very same functions.
#pragma once

#include <algorithm>

#include "kernels/stage/cpu/vector_kernels.hpp"
#include "kernels/stage/formulas/arithmetic.hpp"
#include "kernels/stage/formulas/error_function.hpp"
#include "kernels/stage/formulas/exponentials.hpp"
#include "kernels/stage/formulas/hyperbolic.hpp"
#include "kernels/stage/formulas/trigonometry.hpp"
#include "kernels/stage/operation_list.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

template <class Result, class... Operands>
constexpr auto operands_of(Result (* /*function*/)(Operands...)) {
  return std::index_sequence_for<Operands...>();
}

template <class T, auto Function>
[[gnu::flatten]] void on_row(T* results, const RowOperands<T>& given, Index count) {
  [&, operands = given]<std::size_t... N>(std::index_sequence<N...>) {
#pragma omp simd
    for (Index x = 0; x < count; ++x) results[x] = static_cast<T>(Function(operands[N][x]...));
  }(operands_of(Function));
}

template <class T>
RowOperation<T> row_operation(std::string_view name) {
#define TEMPLATE(function) std::pair<std::string_view, RowOperation<T>>(#function, on_row<T, portable::function<T>>),
#define FUNCTION(function) std::pair<std::string_view, RowOperation<T>>(#function, on_row<T, portable::function>),
  static constexpr std::array all{HALOX_OPERATIONS(TEMPLATE, FUNCTION)};
#undef TEMPLATE
#undef FUNCTION
  if (name == "fused") return on_row<T, static_cast<T (*)(T, T, T)>(portable::fused)>;
  const auto found = std::ranges::find(all, name, [](const auto& entry) { return entry.first; });
  return found == all.end() ? nullptr : found->second;
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET
