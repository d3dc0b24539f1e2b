// In single precision, a step that changes a cell by less than half of its last place changes nothing. A field far from
// zero, on a fine grid, then freezes long before it should.
#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// Empty unless a field's steps have fallen to its rounding, and the run is long enough for that to cost a hundredth of
/// the range that it has covered, or a thousandth in implicit steps. `initial` has the fields of step 0.
std::string why_steps_were_lost(const Problem& problem, const std::vector<FieldSummary>& initial,
                                const Results& results);

}  // namespace halox::app
