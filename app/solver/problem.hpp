// A run file worked out for a number of ranks: the whole grid, who owns what, dt and the stencil. No MPI call
// and no large allocation is needed for it, so `halox check` can do it on a login node.
#pragma once

#include "app/solver/domain.hpp"
#include "app/solver/formula_scan.hpp"

namespace halox::app {

struct Problem {
  Mesh mesh;
  Decomposition decomposition;
  Discretisation discretisation{};
  kernels::Geometry geometry{};
  std::optional<double> dt{};
  std::optional<double> dt_limit{};
  bool material_is_sampled = false;
  bool dt_is_estimate = false;  ///< It follows from that sample, which may even have given none.
  Index steps = 0;

  [[nodiscard]] Index3 process_grid() const { return decomposition.process_grid().value_or(Index3{}); }

  /// The step count, for an equation without dt.
  [[nodiscard]] double time_at(Index step) const { return static_cast<double>(step) * dt.value_or(1); }
};

// These two throw bad input that lists every mistake.

Problem pose_problem(const Settings& settings, const Domain& domain, const MaterialScan& scan);
/// The problem as far as a sample of the cells shows it.
Problem preview_problem(const Settings& settings, int ranks);

/// For read_settings: the mistakes that a preview would find.
FurtherChecks checks_for(int ranks);

}  // namespace halox::app
