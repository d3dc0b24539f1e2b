#include "kernels/stage/cpu/bundle_update.hpp"
#include "kernels/stage/cpu/row_operations.hpp"
#include "kernels/stage/cpu/slab_update.hpp"
#include "kernels/stage/cpu/vector_kernels.hpp"
#include "kernels/stage/formula_choice.hpp"

namespace halox::kernels {
namespace {

namespace simd = HALOX_INSTRUCTION_SET;

/// The planes to update at once. More would leave the registers, or be more streams than the hardware prefetches.
template <class Formula>
constexpr int bundle_planes() {
  if (Formula::axes == 1 || simd::vector_bytes == 16) return 1;
  const bool reads_many_rows = std::is_same_v<Formula, Flux<3>> || std::is_same_v<Formula, FixedSum<BoxShape<3>>>;
  if (simd::vector_bytes == 32) return reads_many_rows ? 1 : 2;
  if (Formula::axes == 2) return 4;
  return Formula::is_star ? 2 : 3;
}

/// The vectors of a row to update at once. The box's long sum needs eight in flight. A star of radius 1 is fastest with
/// one, whose neighbours then stay in registers.
template <class Formula>
constexpr int bundle_width() {
  if (simd::vector_bytes != 32 || Formula::axes < 3) return 1;
  if (std::is_same_v<Formula, FixedSum<BoxShape<3>>>) return 8;
  return Formula::radius > 1 ? 2 : 1;
}

template <class T>
[[gnu::flatten]] StencilKernel<T> kernel_for([[maybe_unused]] const Stencil& stencil) {
  StencilKernel<T> kernel;
#ifndef HALOX_NO_PREBUILT_STENCILS
  with_formula(stencil, [&]<class Formula>(Formula) {
    constexpr int planes = bundle_planes<Formula>();
    if constexpr (constexpr int width = bundle_width<Formula>(); width > 1) {
      kernel = {simd::update_rows_in_bundles<T, Formula, planes, width>, planes, true};
    } else {
      kernel = {simd::update_rows<T, Formula, planes>, planes};
    }
  });
#endif
  return kernel;
}

}  // namespace

template <InstructionSet Set, class T>
VectorKernels<T> vector_kernels_for() {
  return {kernel_for<T>, simd::row_operation<T>, simd::fence_streams};
}

template VectorKernels<float> vector_kernels_for<InstructionSet::HALOX_INSTRUCTION_SET, float>();
template VectorKernels<double> vector_kernels_for<InstructionSet::HALOX_INSTRUCTION_SET, double>();

}  // namespace halox::kernels
