// A run file can state dt or a spacing twice: in its keys, and in a parameter, a coefficient or a sampled signal.
#pragma once

#include "app/model/problem.hpp"

namespace halox::app {

/// Notes where the two disagree, and where formulas or signals rest on a dt that the file does not give.
void check_steps_and_spacings(const Settings& settings, const Problem& problem, InputErrors& errors);

}  // namespace halox::app
