// Which boundary ghosts a back end must fill before a step.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/stencil/boundaries.hpp"

namespace halox::kernels {

/// By axis and side.
using BoundaryGhosts = std::array<std::array<Box, 2>, 3>;

/// A fixed boundary's ghosts never change, so they are filled once for each array, and then all of them.
class BoundarySchedule {
 public:
  BoundarySchedule(const Geometry& geometry, const Box& stored) : geometry_(geometry), stored_(stored) {}

  /// The ghosts that are due before a step reads `read` of `array`. The caller must fill them.
  BoundaryGhosts take_due(const void* array, const Box& read) {
    const bool is_new = std::ranges::find(arrays_seen_, array) == arrays_seen_.end();
    if (is_new) arrays_seen_.push_back(array);
    BoundaryGhosts due{};
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {low_side, high_side}) {
        const bool is_fixed = geometry_.boundaries[axis][side] == BoundaryKind::fixed;
        if (is_new || !is_fixed) due[axis][side] = geometry_.boundary_ghosts(is_fixed ? stored_ : read, axis, side);
      }
    }
    return due;
  }

 private:
  Geometry geometry_;
  Box stored_;
  std::vector<const void*> arrays_seen_;
};

}  // namespace halox::kernels
