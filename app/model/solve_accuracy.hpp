// How near an implicit solve must come to the solution, and how its residual bounds its error.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

/// The error in a cell that a solve may have where the run file gives no tolerance.
struct AllowedError {
  double of_range = 0;     ///< A share of the field's range: 1e-6 in double and 1e-3 in single.
  double of_rounding = 0;  ///< About one unit in the last place of the field's largest value.

  AllowedError(const Problem& problem, double min, double max);
};

/// Whether a dirichlet or fixed side holds the solution's level.
bool fixes_the_level(const Boundaries& boundary);

/// Whether the solve's matrix maps a constant to nothing, or to too little for the precision: no side fixes the level,
/// and the equation is Poisson's, or heat's with a very long step.
bool is_singular(const Problem& problem, const Boundaries& boundary);

/// A lower bound for dt times the rate at which heat's slowest mode decays, leaving out a constant that does not.
double slowest_decay(const Problem& problem, const Boundaries& boundary);

/// A lower bound for the eigenvalues of the solve's matrix, leaving out the zero of a singular one. No cell's error is
/// larger than the residual's 2-norm over this.
double least_eigenvalue(const Problem& problem, const Boundaries& boundary);

}  // namespace halox::app
