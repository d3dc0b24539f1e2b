#include "app/model/sampler.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cmath>

#include "app/common/words.hpp"
#include "halox/view.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::app {

Index3 Samples::strides() const {
  Index3 strides = ArrayShape::dense(evaluated).strides();
  for (int axis = 0; axis < 3; ++axis) {
    if (evaluated.extent(axis) == 1) strides[axis] = 0;
  }
  return strides;
}

Sampler::Sampler(const Formula& formula, const Mesh& mesh, int threads, double time)
    : formula_(formula),
      mesh_(mesh),
      time_(time),
      evaluators_(formula.varies_in_space() ? threads : 1, {formula, mesh, time}) {}

Box Sampler::thinned(Box box) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (!formula_.varies_along(axis)) box.hi[axis] = std::min(box.hi[axis], box.lo[axis] + 1);
  }
  return box;
}

Samples Sampler::at_centres(const Box& box) { return evaluate(thinned(box), std::nullopt); }

Samples Sampler::for_ghosts(const Box& ghosts, int axis, kernels::BoundaryKind kind) {
  if (!mirrors(kind)) return at_centres(ghosts);
  return evaluate(thinned(ghosts).with_range(axis, ghosts.lo[axis], ghosts.hi[axis]), axis);
}

Samples Sampler::evaluate(const Box& box, std::optional<int> boundary_axis) {
  Samples samples{box, std::vector<double>(box.volume())};
  fill({samples.values.data(), ArrayShape::dense(box)}, box, boundary_axis);
  return samples;
}

void Sampler::fill(const View<double>& values, const Box& box, std::optional<int> boundary_axis) {
  if (fill_unchecked(values, box, boundary_axis)) return;
  for_each_cell(box, [&](const Index3& cell) {
    if (!std::isfinite(values[cell])) refuse(cell, values[cell], "it must be finite there");
  });
}

// Rows are taken strip by strip, so that one after another has the same range of x.
bool Sampler::fill_unchecked(const View<double>& values, const Box& box, std::optional<int> boundary_axis) {
  if (box.empty()) return true;
  evaluators_.front().read_ahead(box);
  for (Evaluator& evaluator : evaluators_) evaluator.share_data_of(evaluators_.front());
  const Index rows = box.extent(1) * box.extent(2);
  const Index pieces = rows * kernels::divide_up(box.extent(0), Evaluator::longest_row);
  std::atomic<bool> all_finite = true;
  kernels::parallel_ranges(static_cast<int>(evaluators_.size()), pieces, [&](Index begin, Index end, int thread) {
    for (Index piece = begin; piece < end; ++piece) {
      const Index3 first{box.lo[0] + piece / rows * Evaluator::longest_row, box.lo[1] + piece % box.extent(1),
                         box.lo[2] + piece % rows / box.extent(1)};
      const std::span<const double> row =
          evaluators_[thread].row(first, std::min(box.hi[0] - first[0], Evaluator::longest_row), boundary_axis);
      std::ranges::copy(row, &values[first]);
      if (!are_finite(row)) all_finite = false;
    }
  });
  return all_finite;
}

void Sampler::refuse_if(const Samples& samples, const std::function<bool(double)>& is_wrong,
                        const std::string& what_is_needed) const {
  const kernels::CellTable<double> table = samples.table();
  for_each_cell(samples.evaluated, [&](const Index3& cell) {
    if (is_wrong(table[cell])) refuse(cell, table[cell], what_is_needed);
  });
}

void Sampler::refuse(const Index3& cell, double value, const std::string& what_is_needed) const {
  formula_.place.refuse(fmt::format("gives {} at cell {}{}; {}", std::isnan(value) ? "NaN" : fmt::format("{}", value),
                                    cell_text(mesh_.wrapped(cell), mesh_.axes),
                                    formula_.varies_in_time() ? fmt::format(" and t = {}", time_) : "",
                                    what_is_needed));
}

}  // namespace halox::app
