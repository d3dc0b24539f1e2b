// What the CUDA back end needs beside the arrays that it is given, so that a run can be sized before it allocates.
#pragma once

#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/formula_choice.hpp"

namespace halox::kernels {

constexpr int max_fused_steps = 4;

/// Whether the CUDA back end has a kernel that takes several steps in one pass.
inline bool cuda_fuses_steps(const Stencil& stencil) {
  bool fuses = false;
  with_formula(stencil, [&]<class Formula>(Formula) { fuses = fuses_steps<Formula>; });
  return fuses && !stencil.is_driven;
}

/// The CUDA back end's passes over memory for so many steps.
inline int cuda_passes(bool fuses, int steps) {
  return fuses ? static_cast<int>(divide_up(steps, max_fused_steps)) : steps;
}

/// The arrays that the CUDA back end allocates for the levels between its passes.
inline int cuda_scratch_arrays(const Stencil& stencil, int depth) {
  return std::min(cuda_passes(cuda_fuses_steps(stencil), depth) - 1, 2);
}

}  // namespace halox::kernels
