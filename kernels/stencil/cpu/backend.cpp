// The CPU back end: says which cells each step computes, and deals them out to the threads.
//
// Steps are taken in place, so a part that goes ahead of its surroundings must shrink by a stencil radius at each step.
// That holds for the interior, which goes ahead of the rim, and for the threads' slabs, which go ahead of the seams:
//
//     step 3  |  slab 1  |   seam   |  slab 2  |
//     step 2  |   slab 1   | seam |   slab 2   |
//     step 1  |     slab 1     |     slab 2    |
#include "kernels/stencil/backend.hpp"

#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/runtime/stopwatch.hpp"
#include "kernels/stencil/axis_order.hpp"
#include "kernels/stencil/boundary_schedule.hpp"
#include "kernels/stencil/cpu/boundary_fill.hpp"
#include "kernels/stencil/cpu/skewed_tiles.hpp"

namespace halox::kernels {
namespace {

/// The slowest axis that gives each thread room for `steps` steps, or else the one that gives the most.
int axis_to_share(const Geometry& geometry, const HollowBox& cells, int threads, Index steps) {
  const bool has_caps = !cells.hole.empty() && cells.hole.extent(2) < cells.box.extent(2);
  const auto room = [&](int axis) {
    if (axis == 2 && has_caps) return Index{0};  // Two threads would get all the work.
    return std::min(cells.box.extent(axis) / std::max<Index>(2 * lag_along(geometry, axis), 1), threads * steps);
  };
  const int across_rows = room(2) >= room(1) ? 2 : 1;
  return room(across_rows) >= std::min<Index>(room(0), threads) ? across_rows : 0;
}

template <class T>
class CpuBackend final : public Backend<T> {
 public:
  CpuBackend(const Scheme<T>& scheme, const Tuning& tuning)
      : scheme_(in_sweep_order(scheme)),
        threads_(tuning.threads),
        kernels_(vector_kernels<T>(scheme.stencil, tuning.instruction_set)),
        tiles_(scheme_, tuning) {}

  void advance(const Levels<T>& levels, const HollowBox& logical, int steps, const Progress& progress) override {
    const Stopwatch watch;
    const int axes = scheme_.stencil.axes;
    const Box box = in_sweep_order(logical.box, axes);
    const Box hole = in_sweep_order(logical.hole, axes);
    // A rim is a tube and its caps, which threads can share evenly along different axes.
    const Box tube = hole.empty() ? box : box.with_range(2, hole.lo[2], hole.hi[2]);
    advance_part(levels, {tube, hole}, steps, progress);
    advance_part(levels, {box, tube}, steps, progress);
    seconds_ += watch.seconds();
  }

  BinnedSum sum(Summand summand, const T* field, const T* other) override {
    if (other == nullptr) other = field;
    return reduce<BinnedSum>([&](const Box& run, Index offset) {
      return kernels_.sum(summand, field + offset, other + offset, {run.extent(0)}, BinnedSum::lowest_top);
    });
  }

  Fingerprint fingerprint(const T* field) override {
    return reduce<Fingerprint>([&](const Box& run, Index offset) {
      return kernels_.fingerprint(field + offset, cell_number(run.lo, scheme_.geometry.cells), run.extent(0));
    });
  }

  Stream stream() override { return {}; }
  double finish() override { return seconds_; }

 private:
  void advance_part(const Levels<T>& levels, const HollowBox& cells, int steps, const Progress& progress) {
    if (cells.box.empty() || cells.hole == cells.box) return;
    plan_steps(levels, cells, steps);
    fill_boundaries(levels.next, {});  // The fixed ones.
    for (std::span<Step<T>> left = steps_; !left.empty() && !left.front().cells.box.empty();) {
      fill_boundaries(left.front().in, scheme_.geometry.reach.around(left.front().cells.box));
      left = left.subspan(take_some(left, progress));
    }
    for (Check& check : levels.checks) check.change = check.change + steps_[check.step - 1].change.value_or(Change{});
  }

  void plan_steps(const Levels<T>& levels, const HollowBox& cells, int steps) {
    steps_.clear();
    for (int n = 0; n < steps; ++n) {
      const HollowBox now{computed_ahead(cells.box, n, steps), computed_ahead(cells.hole, n, steps)};
      steps_.push_back({now, n % 2 == 0 ? levels.current : levels.next, n % 2 == 0 ? levels.next : levels.current});
    }
    for (const Check& check : levels.checks) steps_[check.step - 1].change.emplace();
  }

  /// What step `n` of `steps` can compute from the halo of `part` alone, before the rest of the block is begun.
  [[nodiscard]] Box computed_ahead(const Box& part, int n, int steps) const {
    if (part.empty()) return {};
    const Geometry& geometry = scheme_.geometry;
    const Box first = geometry.computed(part, steps - 1);
    const Box first_of_block = geometry.computed(scheme_.layout.block, steps - 1);
    Box cells = geometry.computed(scheme_.layout.block, steps - 1 - n);
    for (int axis = 0; axis < 3; ++axis) {
      const Index behind = n * lag_along(geometry, axis);
      if (first.lo[axis] > first_of_block.lo[axis]) cells.lo[axis] = std::max(cells.lo[axis], first.lo[axis] + behind);
      if (first.hi[axis] < first_of_block.hi[axis]) cells.hi[axis] = std::min(cells.hi[axis], first.hi[axis] - behind);
    }
    return cells;
  }

  /// Takes as many of these steps as the threads' slabs have room for, and returns their number.
  std::size_t take_some(std::span<Step<T>> steps, const Progress& progress) {
    if (threads_ == 1) {
      tiles_.advance(steps, progress);
      return steps.size();
    }
    const Box box = steps.front().cells.box;
    const int axis = axis_to_share(scheme_.geometry, steps.front().cells, threads_, std::ssize(steps));
    const Index lag = lag_along(scheme_.geometry, axis);
    if (lag > 0) steps = steps.first(std::clamp<Index>(box.extent(axis) / threads_ / (2 * lag), 1, std::ssize(steps)));

    // Where slab `n` begins, and `behind` cells from there. The outer ends stay where they are.
    const auto edge = [&](Index n, Index behind) {
      return box.lo[axis] + even_cut(box.extent(axis), threads_, n) + (n == 0 || n == threads_ ? 0 : behind);
    };
    take_in_parts(steps, threads_, progress, [&](Index slab, Index step) {
      return box.with_range(axis, edge(slab, step * lag), edge(slab + 1, -step * lag));
    });
    take_in_parts(steps, steps.size() > 1 ? threads_ - 1 : 0, progress, [&](Index seam, Index step) {
      return box.with_range(axis, edge(seam + 1, -step * lag), edge(seam + 1, step * lag));
    });
    return steps.size();
  }

  /// cells_of(part, step) bounds parts that need nothing of each other. A vector may reach into another part, but
  /// those lanes are neither used nor stored.
  template <class CellsOf>
  void take_in_parts(std::span<Step<T>> steps, Index parts, const Progress& progress, CellsOf cells_of) {
    const Progress none;
    parallel_ranges(threads_, parts, [&](Index begin, Index end, int thread) {
      for (Index part = begin; part < end; ++part) {
        std::vector<Step<T>> mine;
        for (const Step<T>& step : steps) {
          const Box cells = step.cells.box.intersect(cells_of(part, std::ssize(mine)));
          mine.push_back({{cells, step.cells.hole.intersect(cells)}, step.in, step.out});
          if (step.change) mine.back().change.emplace();
        }
        tiles_.advance(mine, thread == 0 ? progress : none);
#pragma omp critical(halox_reduce)
        for (std::size_t n = 0; n < steps.size(); ++n) {
          if (std::optional<Change>& total = steps[n].change) *total = *total + mine[n].change.value_or(Change{});
        }
      }
    });
  }

  void fill_boundaries(T* field, const Box& read) {
    const BoundaryGhosts due = boundaries_.take_due(field, read);
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {low_side, high_side}) {
        const Box& ghosts = due[axis][side];
        if (ghosts.empty()) continue;
        const int shared = axis == 2 ? 1 : 2;
        const int threads = threads_for(ghosts.volume() * sizeof(T), threads_);
        parallel_ranges(threads, ghosts.extent(shared), [&](Index begin, Index end, int /*thread*/) {
          const Box part = ghosts.with_range(shared, ghosts.lo[shared] + begin, ghosts.lo[shared] + end);
          fill_boundary(scheme_, axis, side, part, field);
        });
      }
    }
  }

  template <class Result, class OfRun>
  Result reduce(OfRun of_run) {
    const Runs runs(scheme_.layout.block);
    Result total;
    parallel_ranges(threads_, runs.count(), [&](Index begin, Index end, int /*thread*/) {
      Result part;
      for (Index number = begin; number < end; ++number) {
        const Box run = runs[number];
        part = part + of_run(run, scheme_.layout.shape.offset(run.lo));
      }
#pragma omp critical(halox_reduce)
      total = total + part;
    });
    return total;
  }

  Scheme<T> scheme_;
  int threads_;
  VectorKernels<T> kernels_;
  SkewedTiles<T> tiles_;
  std::vector<Step<T>> steps_;  ///< Of the call at hand.
  BoundarySchedule boundaries_{scheme_.geometry, scheme_.layout.shape.box};
  double seconds_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cpu_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CpuBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cpu_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cpu_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
