// Physical boundaries: which cells outside a wall get a value, and what value.
#pragma once

#include <array>

#include "halox/box.hpp"

namespace halox::kernels {

enum class WallKind { periodic, dirichlet, neumann, fixed };

constexpr bool mirrors(WallKind kind) { return kind == WallKind::dirichlet || kind == WallKind::neumann; }

enum Side { low_side, high_side };

/// What the stencil reads around a cell, and where the grid ends.
struct Geometry {
  Index3 cells{1, 1, 1};
  std::array<std::array<WallKind, 2>, 3> walls{};
  Halo reach;  ///< Of one step. Symmetric along an axis with a mirroring wall, so that it covers the mirrors.

  [[nodiscard]] constexpr bool periodic(int axis) const { return walls[axis][0] == WallKind::periodic; }

  /// `box` without the cells beyond walls. Periodic images stay.
  [[nodiscard]] constexpr Box inside_walls(Box box) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!periodic(axis)) box = clip(box, axis);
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
    return inside_walls(halo(steps).around(box));
  }

  /// The cells that the first of `steps` steps towards `box` reads, wall ghosts included.
  [[nodiscard]] constexpr Box read(const Box& box, int steps) const { return reach.around(computed(box, steps - 1)); }

  /// The part of `box` that one wall fills. Walls are applied in the order of their axes; where the stencil
  /// reads corners, each also covers the ghosts of those before it.
  [[nodiscard]] constexpr Box wall_ghosts(Box box, int axis, int side) const {
    if (periodic(axis)) return {};
    for (int other = 0; other < 3; ++other) {
      if (other != axis && !periodic(other) && (other > axis || !reach.corners)) box = clip(box, other);
    }
    return side == low_side ? box.with_range(axis, box.lo[axis], 0) : box.with_range(axis, cells[axis], box.hi[axis]);
  }

  /// The index of the cell that lies as far inside a wall as `ghost` lies outside.
  [[nodiscard]] constexpr Index mirror(int axis, Index ghost) const {
    return ghost < 0 ? -1 - ghost : 2 * cells[axis] - 1 - ghost;
  }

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

  [[nodiscard]] constexpr const T& operator[](const Index3& cell) const {
    return data[(cell[0] - first[0]) * stride[0] + (cell[1] - first[1]) * stride[1] + (cell[2] - first[2]) * stride[2]];
  }
};

/// What multiplies a wall's value g in a ghost that lies `to_mirror` cells from its mirror.
constexpr double wall_factor(WallKind kind, Index to_mirror, double spacing) {
  if (kind == WallKind::neumann) return static_cast<double>(to_mirror) * spacing;
  return kind == WallKind::dirichlet ? 2 : 1;
}

/// What each wall adds to its ghosts: 2g, (2m - 1) h g, or g.
template <class T>
using WallTables = std::array<std::array<CellTable<T>, 2>, 3>;

/// `mirror` is not read for a fixed wall, whose axis may be too short to have one.
template <class T>
constexpr T ghost_value(WallKind kind, T wall_value, const T* mirror) {
  if (kind == WallKind::fixed) return wall_value;
  return kind == WallKind::dirichlet ? wall_value - *mirror : wall_value + *mirror;
}

}  // namespace halox::kernels
