#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

void compare_with_summary(const Settings& settings, const Problem& problem, const Reference& reference,
                          const Results& results, Validation& validation);

}  // namespace halox::app
