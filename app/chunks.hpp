#pragma once

#include <functional>

#include "kernels/portable.hpp"

namespace halox::app {

/// Calls visit(chunk) for parts of `box` of at most `most_cells`, so that host copies of it stay small.
inline void for_each_chunk(const Box& box, const std::function<void(const Box&)>& visit,
                           Index most_cells = Index{1} << 19U) {
  if (box.empty()) return;
  Index room = most_cells;
  Index3 size{};
  Box chunks;
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = std::min(box.extent(axis), room);
    room /= size[axis];
    chunks.hi[axis] = kernels::divide_up(box.extent(axis), size[axis]);
  }
  for_each_cell(chunks, [&](const Index3& chunk) {
    visit(Box{{}, size}
              .shifted(box.lo)
              .shifted({chunk[0] * size[0], chunk[1] * size[1], chunk[2] * size[2]})
              .intersect(box));
  });
}

}  // namespace halox::app
