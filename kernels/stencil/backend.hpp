// Who computes. The seam between the solver and the CPU or GPU lies at whole boxes of cells.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "kernels/stencil/boundaries.hpp"
#include "kernels/stencil/change.hpp"
#include "kernels/stencil/layout.hpp"
#include "kernels/stencil/stencil.hpp"

namespace halox::kernels {

/// All that stays the same from step to step. Pointers are to the back end's memory; those to arrays of cells
/// point at the first stored cell of `layout`.
template <class T>
struct Scheme {
  Stencil stencil;
  Geometry geometry;
  Layout layout;
  BoundaryTables<T> boundary_values{};
  const T* term = nullptr;  ///< The stencil's term per cell, or null for `constant_term`.
  T constant_term{};
  std::array<const T*, 3> faces{};  ///< For Form::flux: the coefficient of each cell's low face, by axis.
};

struct Check {
  int step = 1;  ///< Of one call of advance(), from 1.
  Change change{};
};

/// The arrays of one field in one call of advance().
///
/// The CPU steps in place, from `current` to `next` and back, so that they end as the last two levels. A stencil with
/// two levels finds the earlier one in `next`. A GPU writes only the last level, to `next`.
template <class T>
struct Levels {
  T* current = nullptr;  ///< Nothing but the back end may write the boundary ghosts of these two.
  T* next = nullptr;

  // On a GPU, for a stencil with two levels. One step alone overwrites `previous`, which `next` must then be. More
  // steps need separate arrays, and write the level before the last to `before_next`.
  T* previous = nullptr;
  T* before_next = nullptr;

  std::span<Check> checks{};  ///< The CPU adds to these while the cells are in its cache.
};

/// A box without its hole: a block, its interior, or its rim.
struct HollowBox {
  Box box;
  Box hole{};  ///< Within the box, or empty.

  [[nodiscard]] std::vector<Box> boxes() const { return box.empty() ? std::vector<Box>{} : shell(box, hole); }

  /// The cells that must be computed `steps` steps before these are.
  [[nodiscard]] HollowBox computed(const Geometry& geometry, int steps) const {
    HollowBox earlier{geometry.computed(box, steps)};
    if (hole.empty()) return earlier;
    const Halo halo = geometry.halo(steps);
    for (int axis = 0; axis < 3; ++axis) {
      earlier.hole.lo[axis] = hole.lo[axis] > box.lo[axis] ? hole.lo[axis] + halo.high[axis] : earlier.box.lo[axis];
      earlier.hole.hi[axis] = hole.hi[axis] < box.hi[axis] ? hole.hi[axis] - halo.low[axis] : earlier.box.hi[axis];
    }
    return earlier;
  }
};

/// Choices that change the speed and never the result.
struct Tuning {
  int depth = 1;  ///< The most steps in one call of advance().
  int threads = 1;
  std::array<Index, 2> tile{};    ///< Cells along x and y in a CPU tile, or threads in a CUDA block.
  bool streaming = false;         ///< CPU: the grid does not fit in the cache, so prefetch, and write past it.
  std::string instruction_set{};  ///< CPU: one of instruction_sets(); empty for the best.

  friend bool operator==(const Tuning&, const Tuning&) = default;
};

/// Called now and then during advance(), on the calling thread, to keep messages moving. May be empty.
using Progress = std::function<void()>;

template <class T>
class Backend {
 public:
  virtual ~Backend() = default;

  /// Takes `cells` through `steps` steps, applying the boundaries before each. They are the block; or its interior, and
  /// in the next call the rest. Reads geometry.read(cells.box, steps). On a GPU this only enqueues the work.
  virtual void advance(const Levels<T>& levels, const HollowBox& cells, int steps, const Progress& progress) = 0;

  // Reductions over the block. `other` is read for Summand::squared_difference alone.
  virtual BinnedSum sum(Summand summand, const T* field, const T* other) = 0;
  virtual Fingerprint fingerprint(const T* field) = 0;

  /// Where advance() enqueues.
  virtual Stream stream() = 0;
  /// Waits for the enqueued work, and returns the seconds spent in advance() so far: on a GPU, an estimate.
  virtual double finish() = 0;
};

template <class T>
std::unique_ptr<Backend<T>> make_cpu_backend(const Scheme<T>& scheme, const Tuning& tuning);
template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& scheme, const Tuning& tuning);

}  // namespace halox::kernels
