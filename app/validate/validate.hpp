#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// Makes every comparison that the run file asks for. Collective, with the same result on all ranks.
Validation validate(const Run& run, Solver& solver, const Results& results);

}  // namespace halox::app
