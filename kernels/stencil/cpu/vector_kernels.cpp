// Compiled once per instruction set, with HALOX_INSTRUCTION_SET naming it.
#include "kernels/stencil/cpu/vector_kernels.hpp"

#include "kernels/stencil/cpu/row_reductions.hpp"
#include "kernels/stencil/cpu/slab_update.hpp"
#include "kernels/stencil/formula_choice.hpp"

namespace halox::kernels {
namespace {

namespace simd = HALOX_INSTRUCTION_SET;

/// The rows and planes to update at once: as many as the registers hold.
template <class Formula>
constexpr std::array<int, 2> bundle_shape() {
  if (Formula::axes == 1 || simd::vector_bytes == 16) return {1, 1};
  const int size = simd::vector_bytes == 64 ? 4 : 2;
  if (Formula::axes == 2) return {1, size};
  if (!Formula::is_star) return {size / 2, 2};
  return {Formula::radius == 1 ? size : size / 2, 2};
}

}  // namespace

template <InstructionSet Set, class T>
[[gnu::flatten]] VectorKernels<T> vector_kernels_for(const Stencil& stencil) {
  VectorKernels<T> kernels{.copy = simd::copy_slab<T>,
                           .sum = simd::sum_run<T>,
                           .fingerprint = simd::fingerprint_run<T>,
                           .fence = simd::fence_streams};
  with_formula(stencil, [&]<class Formula>(Formula) {
    constexpr std::array<int, 2> shape = bundle_shape<Formula>();
    kernels.update = simd::update_slab<T, Formula, shape[0], shape[1]>;
    kernels.rows = shape[0];
    kernels.planes = shape[1];
    kernels.may_overwrite_lowest_planes = Formula::axes > 1 && Formula::is_star && !Formula::has_two_levels;
  });
  return kernels;
}

template VectorKernels<float> vector_kernels_for<InstructionSet::HALOX_INSTRUCTION_SET, float>(const Stencil&);
template VectorKernels<double> vector_kernels_for<InstructionSet::HALOX_INSTRUCTION_SET, double>(const Stencil&);

}  // namespace halox::kernels
