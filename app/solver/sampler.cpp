#include "app/solver/sampler.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/words.hpp"
#include "halox/view.hpp"
#include "kernels/cpu/parallel.hpp"

namespace halox::app {

Index3 Samples::strides() const {
  const ArrayShape dense = ArrayShape::dense(evaluated);
  Index3 strides{1, dense.row_pitch, dense.plane_pitch};
  for (int axis = 0; axis < 3; ++axis) {
    if (evaluated.extent(axis) == 1) strides[axis] = 0;
  }
  return strides;
}

Sampler::Sampler(const Formula& formula, const Mesh& mesh, int threads, double time) : formula_(formula), mesh_(mesh) {
  for (int thread = 0; thread < (formula.varies_in_space() ? threads : 1); ++thread) {
    evaluators_.push_back(std::make_unique<Evaluator>(formula, mesh, time));
    evaluators_.back()->at({});  // The first call parses, so that the threads only evaluate.
  }
}

Box Sampler::thinned(Box box) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (!formula_.varies_along(axis)) box.hi[axis] = std::min(box.hi[axis], box.lo[axis] + 1);
  }
  return box;
}

Samples Sampler::at_centres(const Box& box) { return evaluate(thinned(box), std::nullopt); }

Samples Sampler::on_wall(const Box& ghosts, int axis) {
  return evaluate(thinned(ghosts).with_range(axis, ghosts.lo[axis], ghosts.hi[axis]), axis);
}

Samples Sampler::evaluate(const Box& box, std::optional<int> wall_axis) {
  Samples samples{box, std::vector<double>(box.volume())};
  const View<double> values{samples.values.data(), ArrayShape::dense(box)};
  const kernels::Runs runs(box);
  kernels::parallel_ranges(static_cast<int>(evaluators_.size()), runs.count(), [&](Index begin, Index end, int thread) {
    Evaluator& evaluator = *evaluators_[thread];
    for (Index run = begin; run < end; ++run) {
      for_each_cell(runs[run], [&](const Index3& cell) {
        values[cell] = wall_axis ? evaluator.on_wall(cell, *wall_axis) : evaluator.at(cell);
      });
    }
  });
  if (!std::ranges::all_of(samples.values, [](double value) { return std::isfinite(value); })) {
    refuse_if(samples, [](double value) { return !std::isfinite(value); }, "it must be finite there");
  }
  return samples;
}

void Sampler::refuse_if(const Samples& samples, const std::function<bool(double)>& is_wrong,
                        const std::string& what_is_needed) const {
  const kernels::CellTable<double> table = samples.table();
  for_each_cell(samples.evaluated, [&](const Index3& cell) {
    if (!is_wrong(table[cell])) return;
    const std::string value = std::isnan(table[cell]) ? "NaN" : fmt::format("{}", table[cell]);
    formula_.place().refuse(
        fmt::format("gives {} at cell {}; {}", value, cell_text(mesh_.wrapped(cell), mesh_.axes), what_is_needed));
  });
}

}  // namespace halox::app
