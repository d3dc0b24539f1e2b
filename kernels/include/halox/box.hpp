// Boxes of cells. A grid with fewer than three axes has one cell along the others.
#pragma once

#include <algorithm>
#include <vector>

#include "halox/index.hpp"

namespace halox {

/// The cells with lo <= index < hi on every axis, in global indices.
struct Box {
  Index3 lo{};
  Index3 hi{};

  [[nodiscard]] constexpr Index extent(int axis) const { return std::max<Index>(hi[axis] - lo[axis], 0); }
  [[nodiscard]] constexpr Index3 extents() const { return {extent(0), extent(1), extent(2)}; }
  [[nodiscard]] constexpr Index volume() const { return extent(0) * extent(1) * extent(2); }
  [[nodiscard]] constexpr bool empty() const { return hi[0] <= lo[0] || hi[1] <= lo[1] || hi[2] <= lo[2]; }

  [[nodiscard]] constexpr Box intersect(const Box& other) const {
    Box common;
    for (int axis = 0; axis < 3; ++axis) {
      common.lo[axis] = std::max(lo[axis], other.lo[axis]);
      common.hi[axis] = std::min(hi[axis], other.hi[axis]);
    }
    return common;
  }

  [[nodiscard]] constexpr bool contains(const Box& other) const { return other.empty() || intersect(other) == other; }

  [[nodiscard]] constexpr bool contains(const Index3& cell) const {
    return lo[0] <= cell[0] && cell[0] < hi[0] && lo[1] <= cell[1] && cell[1] < hi[1] && lo[2] <= cell[2] &&
           cell[2] < hi[2];
  }

  [[nodiscard]] constexpr Box grown(const Index3& low, const Index3& high) const {
    return {{lo[0] - low[0], lo[1] - low[1], lo[2] - low[2]}, {hi[0] + high[0], hi[1] + high[1], hi[2] + high[2]}};
  }

  [[nodiscard]] constexpr Box shifted(const Index3& by) const { return grown({-by[0], -by[1], -by[2]}, by); }

  /// This box with its range along one axis replaced.
  [[nodiscard]] constexpr Box with_range(int axis, Index begin, Index end) const {
    Box box = *this;
    box.lo[axis] = begin;
    box.hi[axis] = end;
    return box;
  }

  /// The box that holds one cell.
  static constexpr Box around(const Index3& cell) { return {cell, {cell[0] + 1, cell[1] + 1, cell[2] + 1}}; }

  friend constexpr bool operator==(const Box&, const Box&) = default;
};

/// Calls visit(cell) in memory order: x fastest.
template <class Visit>
constexpr void for_each_cell(const Box& box, Visit visit) {
  for (Index k = box.lo[2]; k < box.hi[2]; ++k) {
    for (Index j = box.lo[1]; j < box.hi[1]; ++j) {
      for (Index i = box.lo[0]; i < box.hi[0]; ++i) visit(Index3{i, j, k});
    }
  }
}

/// `outer` without `inner`, as up to six boxes. Those across z are the widest, since they are contiguous.
inline std::vector<Box> shell(Box outer, const Box& inner) {
  if (inner.empty()) return {outer};
  std::vector<Box> slabs;
  for (int axis = 2; axis >= 0; --axis) {
    for (const Box& slab : {outer.with_range(axis, outer.lo[axis], inner.lo[axis]),
                            outer.with_range(axis, inner.hi[axis], outer.hi[axis])}) {
      if (!slab.empty()) slabs.push_back(slab);
    }
    outer = outer.with_range(axis, inner.lo[axis], inner.hi[axis]);
  }
  return slabs;
}

/// The cells around a block that a stencil reads.
struct Halo {
  Index3 low{};         ///< Width below the block, per axis.
  Index3 high{};        ///< Width above it.
  bool corners = true;  ///< Edges and corners too, or faces only.

  /// The same width on both sides of the first `axes` axes, with corners.
  static constexpr Halo uniform(Index width, int axes = 3) {
    const Index3 widths{width, axes > 1 ? width : 0, axes > 2 ? width : 0};
    return {widths, widths};
  }

  [[nodiscard]] constexpr Box around(const Box& block) const { return block.grown(low, high); }

  friend constexpr bool operator==(const Halo&, const Halo&) = default;
};

}  // namespace halox
