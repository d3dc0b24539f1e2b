// The CPU back end: cuts a box into tiles and deals them out to the threads.
#include "kernels/stencil/backend.hpp"

#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/runtime/stopwatch.hpp"
#include "kernels/stencil/axis_order.hpp"
#include "kernels/stencil/boundary_schedule.hpp"
#include "kernels/stencil/cpu/boundary_fill.hpp"
#include "kernels/stencil/cpu/wavefront.hpp"

namespace halox::kernels {
namespace {

/// Tiles of nearly equal size, numbered with z slowest so that a thread's tiles lie in memory that it touched first.
class Tiles {
 public:
  /// Cuts fall on multiples of `grain` from the box's corner. `overlap` is the cost of a cut in z, in planes.
  Tiles(const Box& box, const Tuning& tuning, const Index3& grain, Index overlap) : box_(box), grain_(grain) {
    for (const int axis : {0, 1}) counts_[axis] = divide_up(box.extent(axis), tuning.tile[axis]);
    if (tuning.threads == 1) return;

    // Cut z until the tiles divide evenly among the threads; prefer a slab a thread where that costs little.
    const Index across = counts_[0] * counts_[1];
    const auto cost = [&](Index slabs) {
      return divide_up(across * slabs, tuning.threads) * (divide_up(box.extent(2), slabs) + overlap);
    };
    const Index most = std::min<Index>(tuning.threads, box.extent(2));
    for (Index slabs = 2; slabs <= most; ++slabs) {
      if (cost(slabs) < cost(counts_[2])) counts_[2] = slabs;
    }
    if (cost(most) * 32 <= cost(counts_[2]) * 33) counts_[2] = most;
  }

  [[nodiscard]] Index count() const { return counts_[0] * counts_[1] * counts_[2]; }

  [[nodiscard]] Box operator[](Index number) const {
    if (count() == 1) return box_;
    Box tile;
    for (int axis = 0; axis < 3; ++axis) {
      const Index grains = divide_up(box_.extent(axis), grain_[axis]);
      const Index part = number % counts_[axis];
      number /= counts_[axis];
      tile.lo[axis] = box_.lo[axis] + even_cut(grains, counts_[axis], part) * grain_[axis];
      tile.hi[axis] = box_.lo[axis] + even_cut(grains, counts_[axis], part + 1) * grain_[axis];
    }
    return tile.intersect(box_);
  }

 private:
  Box box_;
  Index3 grain_;
  Index3 counts_{1, 1, 1};
};

template <class T>
class CpuBackend final : public Backend<T> {
 public:
  CpuBackend(const Scheme<T>& scheme, Tuning tuning)
      : scheme_(in_sweep_order(scheme)),
        tuning_(std::move(tuning)),
        kernels_(vector_kernels<T>(scheme.stencil, tuning_.instruction_set)),
        grain_{cache_line_bytes / sizeof(T), kernels_.rows, 1},
        workers_(tuning_.threads) {
    for (const int axis : {0, 1}) {
      const Index extent = std::clamp<Index>(tuning_.tile[axis], 1, scheme_.layout.block.extent(axis));
      tuning_.tile[axis] = round_up(extent, grain_[axis]);
    }
    // Each thread makes its own worker, so that its ring is near it.
    parallel_ranges(tuning_.threads, tuning_.threads, [&](Index begin, Index end, int /*thread*/) {
      for (Index n = begin; n < end; ++n) workers_[n] = std::make_unique<Wavefront<T>>(scheme_, tuning_);
    });
  }

  void advance(const Levels<T>& levels, const HollowBox& cells, int steps, const Progress& progress) override {
    const Stopwatch watch;
    for (const Box& box : cells.boxes()) {
      advance_box(levels, in_sweep_order(box, scheme_.stencil.axes), steps, progress);
    }
    seconds_ += watch.seconds();
  }

  BinnedSum sum(Summand summand, const T* field, const T* other) override {
    if (other == nullptr) other = field;
    return reduce<BinnedSum>([&](const Box& run, Index offset) {
      return kernels_.sum(summand, field + offset, other + offset, run.extent(0));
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
  void advance_box(const Levels<T>& levels, const Box& box, int steps, const Progress& progress) {
    fill_grid_boundaries(levels.current, scheme_.geometry.read(box, steps));
    const Tiles tiles(box, tuning_, grain_, steps * scheme_.geometry.reach.low[2]);
    const Progress none;
    parallel_ranges(tuning_.threads, tiles.count(), [&](Index begin, Index end, int thread) {
      for (Index tile = begin; tile < end; ++tile) {
        workers_[thread]->advance(levels, tiles[tile], steps, thread == 0 ? progress : none);
      }
    });
  }

  void fill_grid_boundaries(T* field, const Box& read) {
    const View<T> grid{field, scheme_.layout.shape};
    const BoundaryGhosts due = boundaries_.take_due(field, read);
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {low_side, high_side}) {
        const Box& ghosts = due[axis][side];
        if (ghosts.empty()) continue;
        const int shared = axis == 2 ? 1 : 2;
        const int threads = threads_for(ghosts.volume() * sizeof(T), tuning_.threads);
        parallel_ranges(threads, ghosts.extent(shared), [&](Index begin, Index end, int /*thread*/) {
          const Box part = ghosts.with_range(shared, ghosts.lo[shared] + begin, ghosts.lo[shared] + end);
          if (part.empty()) return;
          fill_boundary(scheme_, axis, side, part, grid.shape.row_pitch,
                        [&](const Index3& cell) { return &grid[cell]; });
        });
      }
    }
  }

  template <class Result, class OfRun>
  Result reduce(OfRun of_run) {
    const Runs runs(scheme_.layout.block);
    Result total;
    parallel_ranges(tuning_.threads, runs.count(), [&](Index begin, Index end, int /*thread*/) {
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
  Tuning tuning_;
  VectorKernels<T> kernels_;
  Index3 grain_;
  std::vector<std::unique_ptr<Wavefront<T>>> workers_;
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
