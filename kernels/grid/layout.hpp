// How the solver's arrays lie in memory. All arrays of a run share one layout, so one offset serves them all.
#pragma once

#include "halox/view.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

/// The smallest odd multiple of `unit` that holds `count`. An odd pitch spreads rows over all cache sets.
constexpr Index odd_pitch(Index count, Index unit) { return (divide_up(count, unit) | 1) * unit; }

/// From the first cell of `box` to its last, with all that lies between.
constexpr Index elements_spanned(const ArrayShape& shape, const Box& box) {
  return shape.offset({box.hi[0] - 1, box.hi[1] - 1, box.hi[2] - 1}) - shape.offset(box.lo) + 1;
}

struct Layout {
  /// Rows of `block` start on a multiple of `alignment_bytes`. `stored` is the block with its ghosts.
  Layout(const Box& block, const Box& stored, Index element_bytes, Index alignment_bytes) : block(block) {
    const Index unit = alignment_bytes / element_bytes;
    const Index row_pitch = odd_pitch(stored.extent(0), unit);
    shape = {stored, row_pitch, odd_pitch(row_pitch * stored.extent(1), unit)};

    const Index slack = 4 * unit;
    const Index low_ghosts = block.lo[0] - stored.lo[0];
    lead = slack + round_up(low_ghosts, unit) - low_ghosts;
    elements = round_up(lead + shape.plane_pitch * stored.extent(2) + slack, unit);
  }

  Box block;
  ArrayShape shape;
  Index lead = 0;      ///< Elements in an allocation before the first stored cell.
  Index elements = 0;  ///< Elements in an allocation, with slack at both ends for whole-vector loads.
};

}  // namespace halox::kernels
