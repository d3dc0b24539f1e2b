// How the solver's arrays lie in memory. All arrays of a run share one layout, so one offset serves them all.
#pragma once

#include "halox/view.hpp"

namespace halox::kernels {

struct Layout {
  /// Rows of `block` start on a multiple of `alignment_bytes`. `stored` is the block with its ghosts.
  Layout(const Box& block, const Box& stored, Index element_bytes, Index alignment_bytes);

  Box block;
  ArrayShape shape;
  Index lead = 0;      ///< Elements in an allocation before the first stored cell.
  Index elements = 0;  ///< Elements in an allocation, with slack at both ends for whole-vector loads.
};

/// The smallest odd multiple of `unit` that holds `count`. An odd pitch spreads rows over all cache sets.
Index odd_pitch(Index count, Index unit);

}  // namespace halox::kernels
