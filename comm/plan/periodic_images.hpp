#pragma once

#include "halox/decomposition.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {

inline Box unshifted(const Box& box, const Index3& shift) { return box.shifted({-shift[0], -shift[1], -shift[2]}); }

/// Calls visit(shift) for each periodic image of the grid that `box` reaches into, the grid itself included.
template <class Visit>
void for_each_image(const Grid& grid, const Box& box, Visit visit) {
  Box periods = Box::around({});
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.periodic[axis]) continue;
    const Index period = grid.cells[axis];
    const auto period_of = [&](Index cell) { return (cell - kernels::wrap(cell, period)) / period; };
    periods = periods.with_range(axis, period_of(box.lo[axis]), period_of(box.hi[axis] - 1) + 1);
  }
  for_each_cell(periods, [&](const Index3& n) {
    visit(Index3{n[0] * grid.cells[0], n[1] * grid.cells[1], n[2] * grid.cells[2]});
  });
}

/// Calls visit(a box within the grid) for all cells that are within the halo of `block`, or whose own halo meets it.
template <class Visit>
void for_each_box_in_reach(const Grid& grid, const Halo& halo, const Box& block, Visit visit) {
  Index3 reach{};
  for (int axis = 0; axis < 3; ++axis) {
    const bool spans_the_axis = block.extent(axis) == grid.cells[axis];
    reach[axis] = spans_the_axis ? 0 : std::min(std::max(halo.low[axis], halo.high[axis]), grid.cells[axis]);
  }
  const Box around = block.grown(reach, reach);
  for_each_image(grid, around, [&](const Index3& shift) { visit(unshifted(around, shift).intersect(grid.box())); });
}

}  // namespace halox::detail
