// The whole grid of a run, and who owns which part of it.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct Domain {
  Mesh mesh;
  Decomposition decomposition;
};

/// For weak scaling the grid follows the process grid, which is therefore chosen as for a large periodic cube.
Index3 process_grid_for_weak_scaling(int axes, int ranks);

/// Throws bad input.
Domain split_domain(const Settings& settings, int ranks);

}  // namespace halox::app
