// A run file worked out for a number of ranks: the whole grid, who owns what, dt and the stencil. No MPI call
// and no large allocation is needed for it, so `halox check` can do it on a login node.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct Domain {
  Mesh mesh;
  Decomposition decomposition;
};

struct Problem {
  Mesh mesh;
  Decomposition decomposition;
  Discretisation discretisation;
  kernels::Geometry geometry;
  std::optional<double> dt;
  std::optional<double> dt_limit;
  Index steps = 0;

  [[nodiscard]] Index3 process_grid() const { return decomposition.process_grid().value_or(Index3{}); }

  /// The step count, for an equation without dt.
  [[nodiscard]] double time_at(Index step) const { return static_cast<double>(step) * dt.value_or(1); }
};

/// For weak scaling the grid follows the process grid, which is therefore chosen as for a large periodic cube.
Index3 process_grid_for_weak_scaling(int axes, int ranks);

// All of these throw bad input.

Domain split_domain(const Settings& settings, int ranks);

/// The largest value in `parts` of the equation's material, or 0 if it has none. A negative one is refused.
double largest_material(const Settings& settings, const Mesh& mesh, const std::vector<Box>& parts, int threads);

Problem pose_problem(const Settings& settings, const Domain& domain, double largest_material);

}  // namespace halox::app
