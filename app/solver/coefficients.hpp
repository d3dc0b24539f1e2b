// Evaluates a problem's formulas into a rank's arrays.
#pragma once

#include "app/model/problem.hpp"
#include "app/solver/array_store.hpp"
#include "kernels/stencil/backend.hpp"

namespace halox::app {

/// Sets the block of an array, or more of it, to a coefficient's values.
template <class T>
void evaluate_into(ArrayStore<T>& store, const kernels::Layout& layout, T* array, const Box& box,
                   const Coefficient& coefficient, const Mesh& mesh);

/// Gives the scheme its stencil's term and faces, or its system's tables, for a halo of `depth` steps.
template <class T>
void add_coefficients(ArrayStore<T>& store, const Problem& problem, int depth, kernels::Scheme<T>& scheme);

}  // namespace halox::app
