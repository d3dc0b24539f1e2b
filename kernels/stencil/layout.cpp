#include "kernels/stencil/layout.hpp"

#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

Index odd_pitch(Index count, Index unit) { return (divide_up(count, unit) | 1) * unit; }

Layout::Layout(const Box& block, const Box& stored, Index element_bytes, Index alignment_bytes) : block(block) {
  const Index unit = alignment_bytes / element_bytes;
  const Index row_pitch = odd_pitch(stored.extent(0), unit);
  shape = {stored, row_pitch, odd_pitch(row_pitch * stored.extent(1), unit)};

  const Index slack = 4 * unit;
  const Index low_ghosts = block.lo[0] - stored.lo[0];
  lead = slack + round_up(low_ghosts, unit) - low_ghosts;
  elements = round_up(lead + shape.plane_pitch * stored.extent(2) + slack, unit);
}

}  // namespace halox::kernels
