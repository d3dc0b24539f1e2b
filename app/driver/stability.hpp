// Tells a scheme that is unstable from a field that truly grows, where halox knows no limit on dt.
//
// A step multiplies the mode that dominates a field by some complex factor. Where the equation makes it grow, the
// factor's real part is above 1 and its angle small. An unstable scheme turns it by a large angle in every step, as
// past a CFL limit; or lengthens it only by turning it, with a real part of 1, as forward Euler does to a wave; or
// grows a mode that is too short for the grid to resolve, as upwinding from the wrong side does.
#pragma once

#include "app/solver/solver.hpp"

namespace halox::app {

/// Empty for a stable run. Collective. It may take more steps, so the solver's fields are of no use afterwards.
std::string why_unstable(const Job& job, const Problem& problem, Solver& solver, const Results& results);

}  // namespace halox::app
