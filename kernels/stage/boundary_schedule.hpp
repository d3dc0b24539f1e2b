// Which boundary ghosts a back end must fill before a step.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/grid/boundaries.hpp"

namespace halox::kernels {

/// By axis and side.
using BoundaryGhosts = std::array<std::array<Box, 2>, 3>;

/// Ghosts that never change are filled once for each array, and then all of them.
class BoundarySchedule {
 public:
  explicit BoundarySchedule(const Box& stored) : stored_(stored) {}

  [[nodiscard]] bool is_new(const void* array) const {
    return std::ranges::find(arrays_seen_, array) == arrays_seen_.end();
  }

  /// The ghosts that are due before a step reads `read` of `array`. The caller must fill them.
  BoundaryGhosts take_due(const void* array, const Geometry& geometry, const Box& read) {
    const bool is_first_time = is_new(array);
    if (is_first_time) arrays_seen_.push_back(array);
    BoundaryGhosts due{};
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {low_side, high_side}) {
        const bool is_fixed = !geometry.is_refilled(axis, side);
        if (is_first_time || !is_fixed) {
          due[axis][side] = geometry.boundary_ghosts(is_fixed ? geometry.readable(stored_) : read, axis, side);
        }
      }
    }
    return due;
  }

 private:
  Box stored_;
  std::vector<const void*> arrays_seen_;
};

}  // namespace halox::kernels
