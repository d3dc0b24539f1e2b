// Takes the solver from the first step to the last, stopping for checks on the way.
#pragma once

#include "app/solver/solver.hpp"

namespace halox::app {

struct Check {
  Index step = 0;
  std::vector<double> changes{};  ///< By field.
};

/// How far a run has come.
struct Course {
  Index step = 0;
  std::vector<double> changes{};  ///< Over the last step; zeros if there was none.
  std::vector<Check> history{};
  bool converged = false;
};

/// Told the step after every exchange.
using StepListener = std::function<void(Index)>;

/// Collective. Fails if a field turns non-finite.
Course run_time_loop(const Run& run, Solver& solver, const StepListener& listener);

}  // namespace halox::app
