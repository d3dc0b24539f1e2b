// The whole grid of a run, and who owns which part of it.
#pragma once

#include "app/common/mesh.hpp"
#include "app/input/settings.hpp"

namespace halox::app {

struct Domain {
  Mesh mesh;
  Decomposition decomposition;
};

/// For weak scaling the grid follows the process grid, which is therefore chosen as for a large periodic cube.
Index3 process_grid_for_weak_scaling(int axes, int ranks);

/// Throws bad input. `stored_cells` is the whole grid of a checkpoint, which takes the place of cells_per_rank.
Domain split_domain(const Settings& settings, int ranks, const std::optional<Index3>& stored_cells = {},
                    bool on_gpu = false);

}  // namespace halox::app
