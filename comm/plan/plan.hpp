// What moves in the exchange of a grid, as plain data.
//
// One rule makes it: intersect a block's ghost cells with other blocks and their periodic images. That covers uneven
// blocks, edges and corners, holes, many blocks on a rank, a block that is its own neighbour, and a halo wider than the
// next block. Both ends of a message apply the same rule, so they agree without talking.
#pragma once

#include "comm/plan/neighborhood.hpp"

namespace halox::detail {

/// Cells that are copied. The two boxes differ by whole periods.
struct Region {
  Box owned;   ///< Where the owner has them.
  Box ghosts;  ///< Where the receiver wants them.
  int owner_block = 0;
  int ghost_block = 0;
};

/// A rank that this one sends to or receives from. One of the lists may be empty.
struct Neighbor {
  int rank = 0;
  std::vector<Region> sends{};
  std::vector<Region> receives{};
};

struct Plan {
  std::vector<Neighbor> neighbors;  ///< In order of rank. A is B's neighbour exactly if B is A's.
  std::vector<Region> local;        ///< From this rank's own cells to its own ghosts.
};

// None of these makes an MPI call.

/// For all the ghosts of a halo.
Plan make_plan(const Neighborhood& near, const Halo& halo);
Plan make_plan(const Decomposition& decomposition, const Halo& halo, int rank);
/// For only those that a stencil with these offsets reads.
Plan make_plan(const Neighborhood& near, std::span<const Index3> offsets);

/// For each of this rank's blocks, the cells whose halo holds nothing from another rank.
std::vector<Box> interiors_of(std::span<const Box> blocks, const Halo& halo, std::span<const Region> from_other_ranks);

Index cells_in(const std::vector<Region>& regions);

}  // namespace halox::detail
