// What each cell of an array must hold after an exchange, worked out cell by cell without the plan.
#pragma once

#include <optional>

#include "halox/decomposition.hpp"
#include "kernels/runtime/portable.hpp"
#include "tests/support/random.hpp"

namespace halox::tests {

/// The global number of the cell whose value belongs at `cell`; empty where an exchange must write nothing.
inline std::optional<Index> origin_of(const Grid& grid, const Halo& halo, const Box& block, Index3 cell) {
  if (block.empty() || !halo.around(block).contains(cell)) return std::nullopt;
  int axes_outside = 0;
  for (int axis = 0; axis < 3; ++axis) {
    axes_outside += cell[axis] < block.lo[axis] || cell[axis] >= block.hi[axis] ? 1 : 0;
    if (grid.periodic[axis]) cell[axis] = kernels::wrap(cell[axis], grid.cells[axis]);
  }
  if (!grid.box().contains(cell) || (axes_outside > 1 && !halo.corners)) return std::nullopt;
  return kernels::cell_number(cell, grid.cells);
}

struct Scenario {
  Decomposition decomposition;
  Halo halo;
};

/// Small grids and wide halos, so that thin blocks and several periodic images are common.
inline Scenario random_scenario(Random& random, Index most_ranks) {
  Grid grid;
  Halo halo{.corners = random.coin()};
  const Index axes = random.between(1, 3);
  for (int axis = 0; axis < axes; ++axis) {
    grid.cells[axis] = random.between(1, 11);
    grid.periodic[axis] = random.coin();
    halo.low[axis] = random.between(0, 5);
    halo.high[axis] = random.coin() ? halo.low[axis] : random.between(0, 5);
  }
  return {Decomposition(grid, random.process_grid(grid.cells, most_ranks)), halo};
}

}  // namespace halox::tests
