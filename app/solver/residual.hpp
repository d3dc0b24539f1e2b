// How far a field is from solving a steady equation, worked out afresh in double. The change of a step cannot tell:
// it is small on any fine grid, and zero once updates fall below the field's rounding.
#pragma once

#include "app/solver/solver.hpp"

namespace halox::app {

/// Collective. The equation must be steady.
Residual residual_of(const Run& run, Solver& solver, std::size_t field);

}  // namespace halox::app
