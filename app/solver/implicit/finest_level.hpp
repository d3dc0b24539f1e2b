// The run file's equation as A u = b: the faces of the finest level, and the part of b that u does not change.
#pragma once

#include "app/solver/array_store.hpp"
#include "app/solver/coefficients.hpp"
#include "app/solver/implicit/levels.hpp"

namespace halox::app {

/// Both sides are multiplied by this power of two, so that A's largest entries are near 1 in any units.
double scale_of(const Problem& problem);

/// A table for `box`, one cell thick along the axes on which it does not vary. It is whole along x, for vector loads.
template <class T>
std::pair<View<T>, kernels::CellTable<T>> allocate_table(ArrayStore<T>& store, const Box& block, Box box, Axes varies) {
  for (const int axis : {1, 2}) {
    if (!varies[axis]) box.hi[axis] = box.lo[axis] + 1;
  }
  const View<T> view = store.allocate(kernels::Layout(block, box, sizeof(T), kernels::cache_line_bytes));
  return {view, as_table(view, varies.set(0))};
}

/// Each cell's low face along `axis`, with the kind of a boundary folded in.
template <class T>
kernels::CellTable<T> finest_faces(ArrayStore<T>& store, const Problem& problem, const Boundaries& boundary,
                                   const LevelGrid& level, int axis);

/// Sets `cells` of `forcing` to what the source and the boundary values give b at that time, plus `added`.
template <class T>
void set_forcing(ArrayStore<T>& store, const Problem& problem, const Boundaries& boundary, double time, double added,
                 const Box& cells, const View<T>& forcing);

}  // namespace halox::app
