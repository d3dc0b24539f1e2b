// Which dt a run takes, for how many steps, and whether that is stable in its precision.
#pragma once

#include "app/solver/problem.hpp"

namespace halox::app {

/// Sets the problem's dt, its limit and its steps. Leaves dt empty after a mistake.
void choose_time_step(const Settings& settings, const MaterialScan& scan, Problem& problem, Mistakes& mistakes);

/// A scheme at its exact limit is neutral, and rounding its weights can tip it over. Objects where the shortest wave
/// would then grow within the run.
void check_rounded_stability(const Settings& settings, const MaterialScan& scan, const Problem& problem,
                             Mistakes& mistakes);

}  // namespace halox::app
