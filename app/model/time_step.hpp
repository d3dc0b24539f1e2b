// Which dt a run takes, for how many steps, and whether that is stable in its precision.
#pragma once

#include "app/model/formula_scan.hpp"

namespace halox::app {

/// Sets the problem's dt, its limit and its steps. Leaves dt empty after an error.
void choose_time_step(const MaterialScan& scan, const std::vector<Stretch>& resumed, Problem& problem,
                      InputErrors& errors);

/// A scheme at its exact limit is neutral, and rounding its weights can tip it over. Objects where the shortest wave
/// would then grow within the run.
void check_rounded_stability(const MaterialScan& scan, const Problem& problem, InputErrors& errors);

}  // namespace halox::app
