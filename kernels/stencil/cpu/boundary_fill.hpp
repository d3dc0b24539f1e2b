// Applies the boundary conditions on the CPU.
#pragma once

#include "kernels/stencil/backend.hpp"

namespace halox::kernels {

/// Fills `ghosts`, a part of geometry.boundary_ghosts(...).
template <class T>
void fill_boundary(const Scheme<T>& scheme, int axis, int side, const Box& ghosts, T* field) {
  if (ghosts.empty()) return;
  const View<T> grid{field, scheme.layout.shape};
  const BoundaryKind kind = scheme.geometry.boundaries[axis][side];
  const CellTable<T>& values = scheme.boundary_values[axis][side];

  // The inner loop follows the boundary: down a column for an x boundary, along a row for the others.
  const int inner = axis == 0 ? 1 : 0;
  const Index count = ghosts.extent(inner);
  const Index step = axis == 0 ? grid.shape.row_pitch : 1;
  const Index value_step = values.stride[inner];
  for_each_cell(ghosts.with_range(inner, ghosts.lo[inner], ghosts.lo[inner] + 1), [&](const Index3& first) {
    Index3 mirrored = first;
    if (mirrors(kind)) mirrored[axis] = scheme.geometry.mirror(axis, first[axis]);
    T* ghost = &grid[first];
    const T* mirror = &grid[mirrored];
    const T* value = &values[first];
    for (Index n = 0; n < count; ++n) ghost[n * step] = ghost_value(kind, value[n * value_step], mirror + n * step);
  });
}

}  // namespace halox::kernels
