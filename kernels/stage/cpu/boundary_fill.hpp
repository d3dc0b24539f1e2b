// Applies the boundary conditions on the CPU.
#pragma once

#include "halox/view.hpp"
#include "kernels/stage/boundary_schedule.hpp"

namespace halox::kernels {

/// Fills `ghosts`, a part of geometry.boundary_ghosts(...).
template <class T>
void fill_boundary(const View<T>& field, const Geometry& geometry, int axis, int side, const CellTable<T>& values,
                   const Box& ghosts) {
  if (ghosts.empty()) return;
  const BoundaryKind kind = geometry.boundaries[axis][side];

  // The inner loop follows the boundary: down a column for an x boundary, along a row for the others.
  const int inner = axis == 0 ? 1 : 0;
  const Index count = ghosts.extent(inner);
  const Index step = axis == 0 ? field.shape.row_pitch : 1;
  const Index value_step = values.stride[inner];
  for_each_cell(ghosts.with_range(inner, ghosts.lo[inner], ghosts.lo[inner] + 1), [&](const Index3& first) {
    Index3 mirrored = first;
    if (mirrors(kind)) mirrored[axis] = geometry.mirror(axis, first[axis]);
    T* ghost = &field[first];
    const T* mirror = &field[mirrored];
    const T* value = &values[first];
    for (Index n = 0; n < count; ++n) ghost[n * step] = ghost_value(kind, value[n * value_step], mirror + n * step);
  });
}

template <class T>
void fill_boundaries(const View<T>& field, const Geometry& geometry, const BoundaryTables<T>& values,
                     const BoundaryGhosts& ghosts) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {low_side, high_side}) {
      fill_boundary(field, geometry, axis, side, values[axis][side], ghosts[axis][side]);
    }
  }
}

/// Fills the ghosts that `cells` read, but for those that never change. It must come just before they are read: all
/// their mirrors lie within the reach too, so they are at the right step.
template <class T>
void refill_boundaries(const View<T>& field, const Geometry& geometry, const BoundaryTables<T>& values, Index row,
                       const Box& cells) {
  const Box read = geometry.reach.around(cells);
  for (int axis = 0; axis < 3; ++axis) {
    const Box across = geometry.reach.corners ? read : cells.with_range(axis, read.lo[axis], read.hi[axis]);
    for (const int side : {low_side, high_side}) {
      if (!geometry.is_refilled(axis, side)) continue;
      fill_boundary(field, geometry, axis, side, values[axis][side].in_row(row),
                    geometry.boundary_ghosts(across, axis, side));
    }
  }
}

}  // namespace halox::kernels
