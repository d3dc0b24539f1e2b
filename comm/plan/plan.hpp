// What moves in an exchange, as plain data.
//
// One rule makes it: intersect a rank's ghost cells with other ranks' blocks and their periodic images. That
// covers uneven blocks, edges and corners, one rank on both sides, a rank that is its own neighbour, and a halo
// wider than the next block. Both ends of a message apply the same rule, so they agree without talking.
#pragma once

#include <vector>

#include "halox/decomposition.hpp"

namespace halox::detail {

/// Cells that are copied. The two boxes differ by whole periods.
struct Region {
  Box owned;   ///< Where the owner has them.
  Box ghosts;  ///< Where the receiver wants them.
};

/// A rank that this one sends to or receives from. One of the lists may be empty.
struct Neighbor {
  int rank = 0;
  std::vector<Region> sends;
  std::vector<Region> receives;
};

struct Plan {
  Box block;
  std::vector<Neighbor> neighbors;  ///< In order of rank. A is B's neighbour exactly if B is A's.
  std::vector<Region> local;        ///< Periodic images of this rank's own cells.
  Box interior;                     ///< The cells whose halo holds nothing from another rank.
};

/// Makes no MPI call, and takes time in proportion to the number of neighbours.
Plan make_plan(const Decomposition& decomposition, const Halo& halo, int rank);

Index cells_in(const std::vector<Region>& regions);

}  // namespace halox::detail
