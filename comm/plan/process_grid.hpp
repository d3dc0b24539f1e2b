#pragma once

#include "halox/decomposition.hpp"
#include "halox/view.hpp"

namespace halox::detail {

/// The factorisation of `ranks` whose slowest rank has the least to do, if any fits the grid.
std::optional<Index3> cheapest_process_grid(const Grid& grid, int ranks, Memory memory = Memory::host);

}  // namespace halox::detail
