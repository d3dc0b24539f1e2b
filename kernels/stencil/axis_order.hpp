// Both back ends march along z. A two-axis grid is given to them in that sweep order, with y and z swapped, so that its
// rows become planes.
#pragma once

#include <utility>

#include "kernels/stencil/backend.hpp"

namespace halox::kernels {

template <class Item>
constexpr std::array<Item, 3> in_sweep_order(std::array<Item, 3> per_axis, int axes) {
  if (axes == 2) std::swap(per_axis[1], per_axis[2]);
  return per_axis;
}

constexpr Box in_sweep_order(const Box& box, int axes) {
  return {in_sweep_order(box.lo, axes), in_sweep_order(box.hi, axes)};
}

/// The stencil keeps its own axes; a back end's Cells turn each offset as they read it.
template <class T>
Scheme<T> in_sweep_order(Scheme<T> scheme) {
  const int axes = scheme.stencil.axes;
  Geometry& geometry = scheme.geometry;
  geometry.cells = in_sweep_order(geometry.cells, axes);
  geometry.boundaries = in_sweep_order(geometry.boundaries, axes);
  geometry.reach.low = in_sweep_order(geometry.reach.low, axes);
  geometry.reach.high = in_sweep_order(geometry.reach.high, axes);

  Layout& layout = scheme.layout;
  layout.block = in_sweep_order(layout.block, axes);
  layout.shape.box = in_sweep_order(layout.shape.box, axes);
  if (axes == 2) layout.shape.plane_pitch = layout.shape.row_pitch;

  scheme.boundary_values = in_sweep_order(scheme.boundary_values, axes);
  for (auto& sides : scheme.boundary_values) {
    for (CellTable<T>& values : sides) {
      values = {values.data, in_sweep_order(values.first, axes), in_sweep_order(values.stride, axes)};
    }
  }
  return scheme;
}

}  // namespace halox::kernels
