#include "kernels/stage/cpu/row_operations.hpp"
#include "kernels/stage/cpu/slab_update.hpp"
#include "kernels/stage/cpu/vector_kernels.hpp"
#include "kernels/stage/formula_choice.hpp"

namespace halox::kernels {
namespace {

namespace simd = HALOX_INSTRUCTION_SET;

/// The vectors to update side by side. The box's long sum needs eight in flight, and AVX2's shuffles are too slow for
/// its 18 neighbours along x. Stars at order 8 run slower that way.
template <class Formula>
constexpr int bundle_width = simd::vector_bytes == 32 && std::is_same_v<Formula, FixedSum<BoxShape<3>>> ? 8 : 1;

/// The planes to update at once. More would leave the registers, or be more streams than the hardware prefetches.
template <class Formula>
constexpr int bundle_planes() {
  if (Formula::axes == 1 || simd::vector_bytes == 16 || bundle_width<Formula> > 1) return 1;
  const bool reads_many_rows = Formula::axes == 3 && (Formula::radius > 1 || std::is_same_v<Formula, Flux<3>>);
  if (simd::vector_bytes == 32) return reads_many_rows ? 1 : 2;
  if (Formula::axes == 2) return 4;
  return Formula::is_star ? 2 : 3;
}

template <class T>
[[gnu::flatten]] StencilKernel<T> kernel_for([[maybe_unused]] const Stencil& stencil) {
  StencilKernel<T> kernel;
#ifndef HALOX_NO_PREBUILT_STENCILS
  with_formula(stencil, [&]<class Formula>(Formula) {
    kernel = {simd::update_rows<T, Formula, bundle_planes<Formula>(), bundle_width<Formula>>, bundle_planes<Formula>()};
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
