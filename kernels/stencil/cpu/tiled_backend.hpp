// What the CPU's back ends for stencils and for systems share: all but the update of a box.
#pragma once

#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/runtime/stopwatch.hpp"
#include "kernels/stencil/axis_order.hpp"
#include "kernels/stencil/boundary_schedule.hpp"
#include "kernels/stencil/cpu/boundary_fill.hpp"
#include "kernels/stencil/cpu/tile_schedule.hpp"
#include "kernels/stencil/cpu/vector_kernels.hpp"

namespace halox::kernels {

template <class T>
class TiledBackend : public Backend<T> {
 public:
  TiledBackend(const Scheme<T>& scheme, const Tuning& tuning)
      : scheme_(in_sweep_order(scheme)),
        tuning_(tuning),
        kernels_(vector_kernels<T>(scheme.stencil, tuning.instruction_set)),
        checks_(tuning.threads) {}

  void advance(const Round<T>& round, const HollowBox& part, const Progress& progress) final {
    const Stopwatch watch;
    for (std::vector<Check>& mine : checks_) {
      mine.clear();
      for (const Check& check : round.checks) mine.push_back({check.step, std::vector<Change>(check.changes.size())});
    }
    take_round(round, in_sweep_order(part, scheme_.stencil.axes), progress);
    for (const std::vector<Check>& mine : checks_) {
      for (std::size_t n = 0; n < mine.size(); ++n) {
        std::vector<Change>& total = round.checks[n].changes;
        std::ranges::transform(total, mine[n].changes, total.begin(), std::plus());
      }
    }
    seconds_ += watch.seconds();
  }

  void visit_points(T* array, std::size_t field, Index row) final {
    visit_points(array, field, row, scheme_.layout.block);
  }

  BinnedSum sum(Summand summand, const T* field, const T* other) final {
    if (other == nullptr) other = field;
    return reduce<BinnedSum>([&](const Box& run, Index offset) {
      return kernels_.sum(summand, field + offset, other + offset, {run.extent(0)}, BinnedSum::lowest_top);
    });
  }

  Fingerprint fingerprint(const T* field) final {
    return reduce<Fingerprint>([&](const Box& run, Index offset) {
      return kernels_.fingerprint(field + offset, cell_number(run.lo, scheme_.geometry.cells), run.extent(0));
    });
  }

  Stream stream() final { return {}; }
  double finish() final { return seconds_; }

 protected:
  /// `part` is in sweep order.
  virtual void take_round(const Round<T>& round, const HollowBox& part, const Progress& progress) = 0;

  /// For a kernel that updates `bundle` planes at once.
  [[nodiscard]] TileSchedule schedule_for(Index bundle) const {
    constexpr Index fewest_cells = Index{1} << 14U;  // Repays the work around the kernel.
    const Box& block = scheme_.layout.block;
    const Index in_a_plane = std::min(tuning_.tile[0], block.extent(0)) * std::min(tuning_.tile[1], block.extent(1));
    // A wave reads a radius above and below itself, so a wide stencil needs a thick one.
    const Halo& reach = scheme_.geometry.reach;
    const Index radius = scheme_.stencil.axes == 3 ? std::max(reach.low[2], reach.high[2]) : 1;
    const Index planes = bundle * std::max(divide_up(fewest_cells, std::max<Index>(in_a_plane, 8) * bundle), radius);
    return {block, SkewedTiles(block, sizeof(T), tuning_.tile, planes), tuning_.threads,
            tuning_.streaming ? kernels_.fence : nullptr};
  }

  /// From a cell to the one that such a kernel updates a row later.
  [[nodiscard]] Index to_next_row(const TileSchedule& schedule, Index bundle) const {
    const ArrayShape& shape = scheme_.layout.shape;
    return std::array{schedule.wave()[0], bundle * shape.plane_pitch, shape.row_pitch}[scheme_.stencil.axes - 1];
  }

  [[nodiscard]] View<T> view(T* array) const { return {array, scheme_.layout.shape}; }

  /// Fills the ghosts that never change, if the array is new.
  void fill_constant_ghosts(T* array, std::size_t field) {
    const auto& [geometry, values] = scheme_.boundaries[field];
    const BoundaryGhosts due = boundaries_.take_due(array, geometry, {});
    for (int axis = 0; axis < 3; ++axis) {
      for (const int side : {low_side, high_side}) {
        fill_boundary(view(array), geometry, axis, side, values[axis][side], due[axis][side]);
      }
    }
  }

  /// Adds the sources among `cells`, and then records the receivers.
  void visit_points(T* array, std::size_t field, Index row, const Box& cells) const {
    const auto for_each_point = [&](const PointCells& points, auto visit) {
      const auto plane_of = [](const PointCell& point) { return point.cell[2]; };
      auto point = std::ranges::lower_bound(points, cells.lo[2], {}, plane_of);
      for (; point != points.end() && plane_of(*point) < cells.hi[2]; ++point) {
        if (cells.contains(point->cell)) visit(view(array)[point->cell], point->column);
      }
    };
    for_each_point(scheme_.sources[field], [&](T& cell, Index column) { cell += scheme_.amounts[row][column]; });
    T* const trace = scheme_.traces[row] + field * scheme_.receivers.size();
    for_each_point(scheme_.receivers, [&](const T& cell, Index column) { trace[column] = cell; });
  }

  /// This thread's share of a check; null for a step that has none.
  [[nodiscard]] Check* check_of(int step, int thread) {
    const auto check = std::ranges::find(checks_[thread], step, &Check::step);
    return check == checks_[thread].end() ? nullptr : &*check;
  }

  void add_change(Change& change, const T* now, const T* before, const Patch& patch) const {
    change.add([&](Summand summand, int least_top) { return kernels_.sum(summand, now, before, patch, least_top); });
  }

  const Scheme<T> scheme_;  ///< In sweep order.
  const Tuning tuning_;
  const VectorKernels<T> kernels_;

 private:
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

  BoundarySchedule boundaries_{scheme_.layout.shape.box};
  std::vector<std::vector<Check>> checks_;  ///< By thread.
  double seconds_ = 0;
};

}  // namespace halox::kernels
