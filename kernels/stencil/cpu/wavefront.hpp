// Temporal blocking: takes one tile through several steps while it is in the cache.
//
// A wave moves along z. Each time level computes a few planes, one stencil radius behind the level before it.
// Only the first level reads the grid and only the last writes it; those between live in a small ring of planes.
// Early levels are wider than the tile, so tiles overlap, repeat a little work, and need nothing of each other.
#pragma once

#include <vector>

#include "kernels/runtime/device.hpp"
#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/cpu/vector_kernels.hpp"

namespace halox::kernels {

/// One thread's worker. The scheme is in sweep order, and must outlive it.
template <class T>
class Wavefront {
 public:
  /// No tile may be larger than tuning.tile.
  Wavefront(const Scheme<T>& scheme, const Tuning& tuning);

  /// The boundary ghosts of levels.current must be filled already.
  void advance(const Levels<T>& levels, const Box& tile, int steps, const Progress& progress);

 private:
  struct Level {
    Box computed;
    std::array<std::array<Box, 2>, 3> boundary_ghosts;
    bool has_boundaries = false;
    Slab<T> slab;
  };

  /// Pointers to consecutive planes of the grid, in the form that a Slab takes.
  using PlaneTable = std::array<T*, max_slab_planes + 2 * max_offset>;

  void plan_levels(const Box& tile, int steps);
  void compute(const Levels<T>& levels, int level, Index z, int planes);
  void keep_level_before_last(T* grid, Index z, int planes) const;
  void aim_prefetch(const T* grid, int level, Index front);
  void fill_boundaries(int level, int axis, Index z_begin, Index z_end);
  Planes<T> grid_planes(PlaneTable& table, T* grid, Index z, int planes, Index reach) const;
  Planes<T> ring_planes(int level, Index z) const;

  const Scheme<T>& scheme_;
  std::vector<Point<T>> points_;
  Weights<T> weights_;
  VectorKernels<T> kernels_;
  bool streaming_;
  Index radius_;  ///< Along z.
  Index lag_;     ///< Plane z of a level takes the ring slot of plane z - lag of the level before.

  Buffer ring_memory_;
  Index ring_row_pitch_ = 0;
  Index ring_plane_pitch_ = 0;
  Index ring_size_ = 0;
  std::vector<T*> ring_;  ///< The slots, repeated so that neighbouring planes are neighbouring entries.

  // The tile at hand.
  int steps_ = 0;
  Index3 origin_{};
  std::vector<Level> levels_;
};

}  // namespace halox::kernels
