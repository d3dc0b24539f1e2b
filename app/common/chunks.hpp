// Walks a box in parts, so that host copies of it stay small.
#pragma once

#include <cmath>
#include <functional>

#include "kernels/runtime/portable.hpp"

namespace halox::app {

using BoxVisitor = std::function<void(const Box&)>;

inline void for_each_tile(const Box& box, const Index3& size, const BoxVisitor& visit) {
  Box tiles;
  for (int axis = 0; axis < 3; ++axis) tiles.hi[axis] = kernels::divide_up(box.extent(axis), size[axis]);
  for_each_cell(tiles, [&](const Index3& tile) {
    visit(Box{{}, size}
              .shifted(box.lo)
              .shifted({tile[0] * size[0], tile[1] * size[1], tile[2] * size[2]})
              .intersect(box));
  });
}

/// Parts of at most `most_cells`, each contiguous in a dense array of the box.
inline void for_each_chunk(const Box& box, const BoxVisitor& visit, Index most_cells = Index{1} << 19U) {
  if (box.empty()) return;
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = std::min(box.extent(axis), most_cells);
    most_cells /= size[axis];
  }
  for_each_tile(box, size, visit);
}

/// Parts with little surface, for work that also reads the cells around them.
inline void for_each_brick(const Box& box, Index most_cells, const BoxVisitor& visit) {
  if (box.empty()) return;
  const Index length = std::min(box.extent(0), box.volume() == box.extent(0) ? most_cells : Index{1024});
  const Index rows = std::max<Index>(most_cells / length, 1);
  const Index planes = std::min(box.extent(2), static_cast<Index>(std::sqrt(rows)));
  for_each_tile(box, {length, rows / planes, planes}, visit);
}

}  // namespace halox::app
