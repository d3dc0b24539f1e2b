// Both back ends march along z. A two-axis grid is stood upright for them, with y and z swapped, so that its
// rows become planes.
#pragma once

#include <utility>

#include "kernels/backend.hpp"

namespace halox::kernels {

template <class Item>
constexpr std::array<Item, 3> upright(std::array<Item, 3> per_axis, int axes) {
  if (axes == 2) std::swap(per_axis[1], per_axis[2]);
  return per_axis;
}

constexpr Box upright(const Box& box, int axes) { return {upright(box.lo, axes), upright(box.hi, axes)}; }

/// The stencil keeps its own axes; a back end's Cells turn each offset as they read it.
template <class T>
Scheme<T> upright(Scheme<T> scheme) {
  const int axes = scheme.stencil.axes;
  Geometry& geometry = scheme.geometry;
  geometry.cells = upright(geometry.cells, axes);
  geometry.walls = upright(geometry.walls, axes);
  geometry.reach.low = upright(geometry.reach.low, axes);
  geometry.reach.high = upright(geometry.reach.high, axes);

  Layout& layout = scheme.layout;
  layout.block = upright(layout.block, axes);
  layout.shape.box = upright(layout.shape.box, axes);
  if (axes == 2) layout.shape.plane_pitch = layout.shape.row_pitch;

  scheme.wall_values = upright(scheme.wall_values, axes);
  for (auto& sides : scheme.wall_values) {
    for (CellTable<T>& values : sides) {
      values = {values.data, upright(values.first, axes), upright(values.stride, axes)};
    }
  }
  return scheme;
}

}  // namespace halox::kernels
