#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

void compare_with_summary(const Problem& problem, const Reference& reference, double tolerance, const Results& results,
                          Validation& validation);

}  // namespace halox::app
