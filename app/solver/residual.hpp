// How far a field is from solving a steady equation, worked out afresh in double. The change of a step cannot tell:
// it is small on any fine grid, and zero once updates fall below the field's rounding.
#pragma once

#include "app/common/field_view.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

/// Collective. The equation must be steady, and the field's ghosts must have been exchanged.
Residual residual_of(const Job& job, const Problem& problem, int threads, const FieldViews& fields, std::size_t field);

}  // namespace halox::app
