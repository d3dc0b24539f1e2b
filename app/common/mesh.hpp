#pragma once

#include "halox/decomposition.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::app {

/// As a double, since a mistaken grid may have more than an integer holds.
inline double cells_in(const Box& box) {
  return static_cast<double>(box.extent(0)) * static_cast<double>(box.extent(1)) * static_cast<double>(box.extent(2));
}

/// The grid, and where its cells lie in space.
struct Mesh {
  int axes = 3;
  Grid grid;
  std::array<double, 3> spacing{1, 1, 1};
  std::array<double, 3> origin{};
  double dt = 1;  ///< The spacing in time, for formulas.

  /// `cell`, brought into the grid along the periodic axes.
  [[nodiscard]] Index3 wrapped(Index3 cell) const {
    for (int axis = 0; axis < 3; ++axis) {
      const bool outside = cell[axis] < 0 || cell[axis] >= grid.cells[axis];
      if (outside && grid.periodic[axis]) cell[axis] = kernels::wrap(cell[axis], grid.cells[axis]);
    }
    return cell;
  }

  /// The same, and beyond a boundary the cell just inside it.
  [[nodiscard]] Index3 nearest(const Index3& cell) const {
    Index3 inside = wrapped(cell);
    for (int axis = 0; axis < 3; ++axis) inside[axis] = std::clamp<Index>(inside[axis], 0, grid.cells[axis] - 1);
    return inside;
  }
};

}  // namespace halox::app
