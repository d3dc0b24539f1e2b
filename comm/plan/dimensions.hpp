#pragma once

#include <string>

#include "halox/decomposition.hpp"
#include "halox/error.hpp"

namespace halox::detail {

/// "64 x 32", leaving out trailing axes of one.
inline std::string dimensions(const Index3& extents) {
  std::string text = std::to_string(extents[0]);
  if (extents[1] != 1 || extents[2] != 1) text += " x " + std::to_string(extents[1]);
  if (extents[2] != 1) text += " x " + std::to_string(extents[2]);
  return text;
}

/// "64 x 32 cells from (0, 32, 0)"
inline std::string box_text(const Box& box, Index first_index = 0) {
  const auto [x, y, z] = box.shifted({first_index, first_index, first_index}).lo;
  return dimensions(box.extents()) + " cells from (" + std::to_string(x) + ", " + std::to_string(y) + ", " +
         std::to_string(z) + ")";
}

/// Returns the grid, or throws UsageError.
inline Grid check_grid(const Grid& grid) {
  Index volume = 1;
  for (const Index cells : grid.cells) {
    if (cells < 1) throw UsageError("a grid needs at least one cell on each axis, not " + dimensions(grid.cells));
    if (__builtin_mul_overflow(volume, cells, &volume)) {
      throw UsageError("a grid of " + dimensions(grid.cells) + " has too many cells to count");
    }
  }
  return grid;
}

}  // namespace halox::detail
