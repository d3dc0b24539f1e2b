// What the back ends need beside the arrays that they are given, so that a run can be sized before it allocates.
#pragma once

#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/formula_choice.hpp"

namespace halox::kernels {

constexpr int max_fused_steps = 4;

/// Whether the CUDA back end has a kernel that takes several steps in one pass.
inline bool cuda_fuses_steps(const Stencil& stencil) {
  bool fuses = false;
  with_formula(stencil, [&]<class Formula>(Formula) { fuses = fuses_steps<Formula>; });
  return fuses;
}

/// The CUDA back end's passes over memory for so many steps.
inline int cuda_passes(bool fuses, int steps) {
  return fuses ? static_cast<int>(divide_up(steps, max_fused_steps)) : steps;
}

/// The arrays that the CUDA back end allocates for the levels between its passes.
inline int cuda_scratch_arrays(const Stencil& stencil, int depth) {
  return std::min(cuda_passes(cuda_fuses_steps(stencil), depth) - 1, 2);
}

/// The extents of a CPU tile with its deepest halo, which cannot exceed what the rank has `stored`.
inline Index3 widest_tile(const Geometry& geometry, const Box& stored, const Tuning& tuning) {
  const Box wide = geometry.halo(tuning.depth).around({{}, {tuning.tile[0], tuning.tile[1], 1}});
  return {std::min(wide.extent(0), stored.extent(0)), std::min(wide.extent(1), stored.extent(1)), 1};
}

/// Roughly the cells that the CPU back end's threads hold for the levels between the first and the last.
inline double cpu_scratch_cells(const Stencil& stencil, const Geometry& geometry, const Box& stored,
                                const Tuning& tuning) {
  const Index3 widest = widest_tile(geometry, stored, tuning);
  const Index rows = stencil.axes == 3 ? widest[1] : 1;
  const Index planes = Index{tuning.depth - 1} * (stencil.axes == 1 ? 1 : 2 * stencil.radius + 1);
  return static_cast<double>(widest[0]) * static_cast<double>(rows) * static_cast<double>(planes * tuning.threads);
}

}  // namespace halox::kernels
