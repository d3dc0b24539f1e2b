// The matrices and vectors of all levels, for one choice of boundary kinds.
//
// A coarse level is the same finite-volume scheme on larger cells. Its faces are made of the fine ones, so a barrier
// that lies inside a coarse cell is lost, and left to CG.
#pragma once

#include "app/solver/guarded_exchange.hpp"
#include "app/solver/implicit/levels.hpp"
#include "app/solver/implicit/workspace.hpp"

namespace halox::app {

template <class T>
struct Level : LevelGrid {
  kernels::Matrix<T> matrix{};
  T* b = nullptr;
  std::array<T*, 2> x{};  ///< Sweeps alternate between these, and the last ends in the second.

  // On all but the coarsest.
  std::array<kernels::CellTable<Index>, 3> parent_places{};
  /// A rank that has dropped out of the next level gets no ghosts of it. If there is one, the parents' values travel in
  /// this array instead, in the places of their first children.
  T* carrier = nullptr;
  std::array<kernels::CellTable<Index>, 3> first_child_places{};
  std::size_t exchange_down = 0;  ///< Of b.
  std::size_t exchange_up = 0;    ///< Of x, and of the next level's solution.

  [[nodiscard]] View<T> view(T* array) const { return {array, matrix.shape}; }
  [[nodiscard]] T* smoothed() const { return x[(smoothing_sweeps - 1) % 2]; }
  [[nodiscard]] T* solution() const { return x[1]; }
};

/// Collective.
template <class T>
std::vector<Level<T>> build_hierarchy(Workspace<T>& work, const Boundaries& boundary);

template <class T>
DistributedField with_halo(const View<T>& array, const Decomposition& decomposition, int rank, const Halo& halo) {
  return {cropped(array, decomposition.block(rank), halo), decomposition, halo};
}

}  // namespace halox::app
