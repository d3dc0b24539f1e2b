#include "kernels/linear/linear_algebra.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

template <int Axes, class Kind>
[[gnu::flatten, gnu::noinline]] void run_rows(const Kind& operation, const Box& cells) {
  const Index length = cells.extent(0);
  for_each_cell(cells.with_range(0, cells.lo[0], cells.lo[0] + 1), [&](const Index3& first) {
    const auto handle = operation.template row<Axes>(first);
#pragma omp simd
    for (Index x = 0; x < length; ++x) handle(x);
  });
}

template <class T>
[[gnu::flatten]] void run_operation(const Operation<T>& operation, const Box& cells) {
  with_operation(operation, cells, [](const auto& it, auto axes, const Box& box) {
    if (!box.empty()) run_rows<decltype(axes)::value>(it, box);
  });
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET

namespace halox::kernels {

template <InstructionSet Set, class T>
RunOperation<T> run_operation_for() {
  return HALOX_INSTRUCTION_SET::run_operation<T>;
}

template RunOperation<float> run_operation_for<InstructionSet::HALOX_INSTRUCTION_SET, float>();
template RunOperation<double> run_operation_for<InstructionSet::HALOX_INSTRUCTION_SET, double>();

}  // namespace halox::kernels
