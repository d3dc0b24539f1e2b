// Temporal blocking: takes a tile through several steps while it is in the cache, for any stencil.
//
// Steps alternate between a field's two arrays. Each lies one stencil radius behind the step before it, along every
// axis:
//
//     step 3  |  tile 1  |    tile 2    |     tile 3       |
//     step 2  |   tile 1   |    tile 2    |    tile 3      |
//     step 1  |    tile 1    |    tile 2    |   tile 3     |
//
// So what a step reads has been computed, by this tile or an earlier one, and what it overwrites has been read for the
// last time. No cell is computed twice, and no scratch memory is needed. Along z, a tile is a wave a few planes thick.
#pragma once

#include <optional>
#include <vector>

#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/cpu/vector_kernels.hpp"

namespace halox::kernels {

/// How far a step must lie behind the one before it.
constexpr Index lag_along(const Geometry& geometry, int axis) {
  return std::max(geometry.reach.low[axis], geometry.reach.high[axis]);
}

template <class T>
struct Step {
  HollowBox cells;
  T* in = nullptr;
  T* out = nullptr;                ///< For a stencil with two levels, it holds the level before `in`.
  std::optional<Change> change{};  ///< If there is one, the cells of the block are added to it.
};

/// The scheme is in sweep order, and must outlive this. Threads may share one.
template <class T>
class SkewedTiles {
 public:
  SkewedTiles(const Scheme<T>& scheme, const Tuning& tuning);

  /// The boundary ghosts that the first step reads must be filled already, and all fixed ones.
  void advance(std::span<Step<T>> steps, const Progress& progress) const;

 private:
  /// Tiles begin, and lag, by multiples of this, so that vectors stay aligned.
  static constexpr Index3 grain{cache_line_bytes / sizeof(T), 1, 1};

  /// Where tile `number` of `count` begins at the first step. The outer ends are open.
  [[nodiscard]] Index cut(const Box& bounds, int axis, Index number, Index count) const;
  void take_steps(std::span<Step<T>> steps, Box wave) const;
  /// From a cell to the one that the kernel updates a row later.
  [[nodiscard]] Index to_next_row() const;
  void fill_mirrors(T* field, const Box& cells) const;
  [[nodiscard]] Slab<T> slab_of(const Step<T>& step, const Box& cells) const;
  void add_change(Step<T>& step, const Box& cells) const;

  const Scheme<T>& scheme_;
  bool streaming_;
  std::vector<Point<T>> points_;
  Weights<T> weights_;
  VectorKernels<T> kernels_;
  Index3 wave_{};  ///< The cells that one call of the kernel updates, more or less.
  Index3 skew_{};
  bool has_mirrors_ = false;
};

}  // namespace halox::kernels
