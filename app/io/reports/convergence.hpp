// What a run says about reaching, or not reaching, its steady state.
#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// Empty for a run that has no tolerance, or met it.
std::string why_not_converged(const Problem& problem, const Results& results);

/// A warning for a run that ends well though its result is no solution; or nothing.
std::string doubt_about_solution(const Problem& problem, const Results& results);

}  // namespace halox::app
