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
  std::vector<Stretch> earlier{};  ///< Steps of other lengths than dt, where a restart has changed it.
  std::vector<std::string> warnings{};

  [[nodiscard]] Index3 process_grid() const { return decomposition.process_grid().value_or(Index3{}); }

  /// The step count, for an equation without dt.
  [[nodiscard]] double time_at(Index step) const;
  /// The stretches that lead to `step`, the last of which ends there. Empty for an equation without dt.
  [[nodiscard]] std::vector<Stretch> stretches_to(Index step) const;
};

/// One step of `dt`, with its weights rounded to the run's precision.
Discretisation discretise(const Settings& settings, const Mesh& mesh, double dt);

/// The order at which the error falls with the spacing, given the boundaries. None for a stencil of the user's own.
std::optional<int> order_of_accuracy(const Settings& settings);

// These two throw bad input that lists every mistake.

Problem pose_problem(const Settings& settings, const Domain& domain, const MaterialScan& scan);
/// The problem as far as a sample of the cells shows it.
Problem preview_problem(const Settings& settings, int ranks);

/// For read_settings: the mistakes that a preview would find.
FurtherChecks checks_for(int ranks);

}  // namespace halox::app
