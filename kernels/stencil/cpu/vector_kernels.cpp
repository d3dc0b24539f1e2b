// Compiled once per instruction set, with HALOX_INSTRUCTION_SET naming it.
#include "kernels/stencil/cpu/vector_kernels.hpp"

#include "kernels/stencil/cpu/linear_rows.hpp"
#include "kernels/stencil/cpu/row_operations.hpp"
#include "kernels/stencil/cpu/row_reductions.hpp"
#include "kernels/stencil/cpu/slab_update.hpp"
#include "kernels/stencil/formula_choice.hpp"

namespace halox::kernels {
namespace {

namespace simd = HALOX_INSTRUCTION_SET;

/// The planes to update at once. More would leave the registers, or be more streams than the hardware prefetches.
template <class Formula>
constexpr int bundle_planes() {
  if (Formula::axes == 1 || simd::vector_bytes == 16) return 1;
  const bool reads_many_rows = Formula::axes == 3 && (Formula::radius > 1 || std::is_same_v<Formula, Flux<3>>);
  if (simd::vector_bytes == 32) return reads_many_rows ? 1 : 2;
  if (Formula::axes == 2) return 4;
  return Formula::is_star ? 2 : 3;
}

}  // namespace

template <InstructionSet Set, class T>
[[gnu::flatten]] VectorKernels<T> vector_kernels_for(const Stencil& stencil) {
  VectorKernels<T> kernels{.sum = simd::sum_patch<T>,
                           .fingerprint = simd::fingerprint_run<T>,
                           .fence = simd::fence_streams,
                           .row_operation = simd::row_operation<T>,
                           .run_operation = simd::run_operation<T>};
  with_formula(stencil, [&]<class Formula>(Formula) {
    kernels.update = simd::update_slab<T, Formula, bundle_planes<Formula>()>;
    kernels.planes = bundle_planes<Formula>();
  });
  return kernels;
}

template VectorKernels<float> vector_kernels_for<InstructionSet::HALOX_INSTRUCTION_SET, float>(const Stencil&);
template VectorKernels<double> vector_kernels_for<InstructionSet::HALOX_INSTRUCTION_SET, double>(const Stencil&);

}  // namespace halox::kernels
