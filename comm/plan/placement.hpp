// Which rank gets which place in the process grid, so that little of the halos crosses between nodes.
//
// The process grid is cut into columns, which one path snakes through, layer by layer. Each node takes the next places
// on that path. Nodes of a size that fills whole layers get boxes, and others get boxes with ragged ends.
#pragma once

#include <span>
#include <vector>

#include "halox/decomposition.hpp"

namespace halox::detail {

/// Each rank's place, counted x fastest. Ranks of one node share a number in `node_of_rank`. The result is rank
/// order unless another is better.
std::vector<int> compact_places(const Grid& grid, const Index3& process_grid, std::span<const int> node_of_rank);

}  // namespace halox::detail
