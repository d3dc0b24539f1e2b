// Physical boundaries: which cells outside a boundary get a value, and what value.
#pragma once

#include <array>

#include "halox/box.hpp"

namespace halox::kernels {

enum class BoundaryKind { periodic, dirichlet, neumann, fixed };

constexpr bool mirrors(BoundaryKind kind) { return kind == BoundaryKind::dirichlet || kind == BoundaryKind::neumann; }

/// What multiplies the mirror in a ghost.
constexpr int mirror_factor(BoundaryKind kind) {
  return kind == BoundaryKind::dirichlet ? -1 : static_cast<int>(kind == BoundaryKind::neumann);
}

enum Side { low_side, high_side };

/// What reading at one offset takes.
constexpr Halo reach_of(const std::array<int, 3>& offset) {
  Halo reach{.corners = std::ranges::count(offset, 0) < 2};
  for (int axis = 0; axis < 3; ++axis) {
    reach.low[axis] = std::max(-offset[axis], 0);
    reach.high[axis] = std::max(offset[axis], 0);
  }
  return reach;
}

constexpr Halo widest(Halo a, const Halo& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a.low[axis] = std::max(a.low[axis], b.low[axis]);
    a.high[axis] = std::max(a.high[axis], b.high[axis]);
  }
  a.corners = a.corners || b.corners;
  return a;
}

constexpr Box bounding(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a = a.with_range(axis, std::min(a.lo[axis], b.lo[axis]), std::max(a.hi[axis], b.hi[axis]));
  }
  return a;
}

/// What the stencil reads around a cell, and where the grid ends.
struct Geometry {
  Index3 cells{1, 1, 1};
  std::array<std::array<BoundaryKind, 2>, 3> boundaries{};
  Halo reach;                                   ///< Of one step. It covers the mirrors of the ghosts within it.
  std::array<std::array<bool, 2>, 3> varies{};  ///< Even a fixed boundary's ghosts differ from step to step.

  [[nodiscard]] constexpr bool periodic(int axis) const { return boundaries[axis][0] == BoundaryKind::periodic; }

  /// Other ghosts are filled once for each array.
  [[nodiscard]] constexpr bool is_refilled(int axis, int side) const {
    return mirrors(boundaries[axis][side]) || (varies[axis][side] && !periodic(axis));
  }

  /// `box` without the cells beyond boundaries. Periodic images stay.
  [[nodiscard]] constexpr Box inside_boundaries(Box box) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!periodic(axis)) box = clip(box, axis);
    }
    return box;
  }

  /// `box` without the cells that touch a boundary.
  [[nodiscard]] constexpr Box away_from_boundaries(Box box) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!periodic(axis)) box = box.intersect(box.with_range(axis, 1, cells[axis] - 1));
    }
    return box;
  }

  /// The halo that `steps` steps need. From two steps on, even a star spreads into the corners.
  [[nodiscard]] constexpr Halo halo(int steps) const {
    Halo deep{.corners = reach.corners || steps > 1};
    for (int axis = 0; axis < 3; ++axis) {
      deep.low[axis] = steps * reach.low[axis];
      deep.high[axis] = steps * reach.high[axis];
    }
    return deep;
  }

  /// The cells that must be computed `steps` steps before `box` is.
  [[nodiscard]] constexpr Box computed(const Box& box, int steps) const {
    return inside_boundaries(halo(steps).around(box));
  }

  /// The cells that the first of `steps` steps towards `box` reads, boundary ghosts included.
  [[nodiscard]] constexpr Box read(const Box& box, int steps) const { return reach.around(computed(box, steps - 1)); }

  /// `box` without the cells that lie farther beyond a boundary than the reach.
  [[nodiscard]] constexpr Box readable(const Box& box) const {
    return box.intersect(reach.around(inside_boundaries(box)));
  }

  /// The part of `box` that one boundary fills. Boundaries are applied in the order of their axes; where the stencil
  /// reads corners, each also covers the ghosts of those before it.
  [[nodiscard]] constexpr Box boundary_ghosts(Box box, int axis, int side) const {
    if (periodic(axis)) return {};
    for (int other = 0; other < 3; ++other) {
      if (other != axis && !periodic(other) && (other > axis || !reach.corners)) box = clip(box, other);
    }
    return side == low_side ? box.with_range(axis, box.lo[axis], 0) : box.with_range(axis, cells[axis], box.hi[axis]);
  }

  /// The index of the cell that lies as far inside a boundary as `ghost` lies outside.
  [[nodiscard]] constexpr Index mirror(int axis, Index ghost) const {
    return ghost < 0 ? -1 - ghost : 2 * cells[axis] - 1 - ghost;
  }

  /// `box` with the mirrors of its ghosts.
  [[nodiscard]] constexpr Box with_mirrors(const Box& box) const {
    Box whole = box;
    for (int axis = 0; axis < 3; ++axis) {
      if (!mirrors(boundaries[axis][low_side]) && !mirrors(boundaries[axis][high_side])) continue;
      whole.lo[axis] = std::min(box.lo[axis], 2 * cells[axis] - box.hi[axis]);
      whole.hi[axis] = std::max(box.hi[axis], -box.lo[axis]);
    }
    return whole;
  }

  friend bool operator==(const Geometry&, const Geometry&) = default;

 private:
  [[nodiscard]] constexpr Box clip(const Box& box, int axis) const {
    return box.with_range(axis, std::max<Index>(box.lo[axis], 0), std::min(box.hi[axis], cells[axis]));
  }
};

/// A number for each cell of a box. The stride is zero along an axis on which they do not vary.
template <class T>
struct CellTable {
  const T* data = nullptr;
  Index3 first{};
  Index3 stride{};
  Index row_length = 0;  ///< For values that vary in time, there is a row of them for each step.

  [[nodiscard]] constexpr CellTable in_row(Index row) const { return {data + row * row_length, first, stride}; }

  [[nodiscard]] constexpr const T& operator[](const Index3& cell) const {
    return data[(cell[0] - first[0]) * stride[0] + (cell[1] - first[1]) * stride[1] + (cell[2] - first[2]) * stride[2]];
  }
};

/// What multiplies a boundary's value g in a ghost that lies `to_mirror` cells from its mirror.
constexpr double boundary_factor(BoundaryKind kind, Index to_mirror, double spacing) {
  if (kind == BoundaryKind::neumann) return static_cast<double>(to_mirror) * spacing;
  return kind == BoundaryKind::dirichlet ? 2 : 1;
}

/// What each boundary adds to its ghosts: 2g, (2m - 1) h g, or g.
template <class T>
using BoundaryTables = std::array<std::array<CellTable<T>, 2>, 3>;

/// `mirror` is not read for a fixed boundary, whose axis may be too short to have one.
template <class T>
constexpr T ghost_value(BoundaryKind kind, T boundary_value, const T* mirror) {
  if (kind == BoundaryKind::fixed) return boundary_value;
  return kind == BoundaryKind::dirichlet ? boundary_value - *mirror : boundary_value + *mirror;
}

}  // namespace halox::kernels
