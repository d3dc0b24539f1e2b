// The `solver` section and `time.scheme`, which together say whether steps are implicit.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

/// For an implicit run, also turns the equation into its implicit form.
std::optional<SolverSettings> read_solver(const Value& root, const Scope& scope, Precision precision,
                                          EquationSettings& equation);

/// Warns of the settings that an implicit run does not use, and resets them.
void drop_what_a_solve_ignores(const Value& root, Settings& settings);

}  // namespace halox::app
