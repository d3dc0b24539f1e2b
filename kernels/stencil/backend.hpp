// Who computes. The seam between the solver and the CPU or GPU lies at whole boxes of cells.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "kernels/stencil/boundaries.hpp"
#include "kernels/stencil/change.hpp"
#include "kernels/stencil/layout.hpp"
#include "kernels/stencil/stage_code.hpp"
#include "kernels/stencil/stencil.hpp"
#include "kernels/stencil/system.hpp"

namespace halox::kernels {

/// Values in the back end's memory, with a row for each of some steps. The length is zero if one row serves all.
template <class T>
struct StepRows {
  T* data = nullptr;
  Index length = 0;

  [[nodiscard]] T* operator[](Index row) const { return data + row * length; }
};

/// A source or a receiver, and its place in a row of values.
struct PointCell {
  Index3 cell;
  Index column;
};

using PointCells = std::vector<PointCell>;  ///< In memory order.

template <class T>
struct FieldBoundaries {
  Geometry geometry;
  BoundaryTables<T> values{};
};

/// All that stays the same from step to step. Pointers are to the back end's memory; those to arrays of cells
/// point at the first stored cell of `layout`.
template <class T>
struct Scheme {
  Stencil stencil;  ///< For a system, only its axes count.
  Geometry geometry;
  Layout layout;
  std::vector<FieldBoundaries<T>> boundaries{};  ///< By field.

  std::vector<PointCells> sources{};  ///< By field, with their periodic images among the ghosts.
  StepRows<T> amounts{};              ///< That those add.
  PointCells receivers{};             ///< Those in the block.
  StepRows<T> traces{};               ///< What they record, field after field.

  // For a stencil.
  const T* term = nullptr;  ///< Its term per cell, or null for `constant_term`.
  T constant_term{};
  std::array<const T*, 3> faces{};  ///< For Form::flux: the coefficient of each cell's low face, by axis.

  // For a system.
  std::shared_ptr<const System> system{};
  std::vector<CellTable<T>> tables{};
  StepRows<T> uniforms{};
};

struct Check {
  int step = 1;                   ///< Of a round, from 1.
  std::vector<Change> changes{};  ///< By field.
};

/// A stencil's field has its current level and the one before. The CPU steps in place, from one to the other and back.
/// A GPU writes only the last level, to the second array; but for several steps of a stencil with two levels, it writes
/// those to the third and fourth.
constexpr int levels_of_a_field = 4;

/// What follows one exchange: some steps, or some stages of one step.
template <class T>
struct Round {
  /// A system's slots, or a stencil's levels. Nothing but the back end may write their boundary ghosts.
  std::span<T* const> arrays;
  int steps = 1;
  StageRange stages{};
  Index row = 0;              ///< Of its first step, among the values that vary in time.
  std::span<Check> checks{};  ///< The CPU adds to these while the cells are in its cache.
  bool visits_points = true;

  [[nodiscard]] T* level(std::size_t field, int number) const { return arrays[field * levels_of_a_field + number]; }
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
  std::shared_ptr<const StageCode> code{};  ///< Of a system. Without it, the CPU evaluates the stages.

  friend bool operator==(const Tuning&, const Tuning&) = default;
};

/// Called now and then during advance(), on the calling thread, to keep messages moving. May be empty.
using Progress = std::function<void()>;

template <class T>
class Backend {
 public:
  virtual ~Backend() = default;

  /// Takes `part` through a round, applying the boundaries before each step or stage. It is the block; or its interior,
  /// and in the next call the rest. On a GPU this only enqueues the work.
  virtual void advance(const Round<T>& round, const HollowBox& part, const Progress& progress) = 0;

  /// Adds the sources and records the receivers, after a step that was taken by other means.
  virtual void visit_points(T* array, std::size_t field, Index row) = 0;

  // Reductions over the block. `other` may be null unless the summand reads it.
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
template <class T>
std::unique_ptr<Backend<T>> make_cpu_system_backend(const Scheme<T>& scheme, const Tuning& tuning);
template <class T>
std::unique_ptr<Backend<T>> make_cuda_system_backend(const Scheme<T>& scheme, const Tuning& tuning);

}  // namespace halox::kernels
