// Evaluates a problem's formulas into a rank's arrays.
#pragma once

#include "app/model/problem.hpp"
#include "app/model/sampler.hpp"
#include "app/solver/array_store.hpp"
#include "kernels/stage/backend.hpp"

namespace halox::app {

/// For an array that is one cell thick along the axes on which it does not vary.
template <class T>
kernels::CellTable<T> as_table(const View<T>& array, Axes varies) {
  Index3 strides = array.shape.strides();
  for (int axis = 0; axis < 3; ++axis) strides[axis] *= varies[axis] ? 1 : 0;
  return {array.data, array.shape.box.lo, strides};
}

/// Sets all of `values` to the material. Beyond a boundary, that is the value of the cell just inside.
void sample_material_around(Sampler& material, const kernels::Geometry& geometry, const View<double>& values);

/// Sets the block of an array, or more of it, to a coefficient's values.
template <class T>
void evaluate_into(ArrayStore<T>& store, const kernels::Layout& layout, T* array, const Box& box,
                   const Coefficient& coefficient, const Mesh& mesh);

/// Gives the scheme the program's tables, for a halo of `depth` steps.
template <class T>
void add_tables(ArrayStore<T>& store, const Problem& problem, int depth, kernels::Scheme<T>& scheme);

}  // namespace halox::app
