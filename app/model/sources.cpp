#include "app/model/sources.hpp"

#include <fmt/format.h>

#include "app/model/sampler.hpp"

namespace halox::app {

double PointSource::amount(const Mesh& mesh, Index step, double time, Precision precision) const {
  double sum = 0;
  for (const SourceSettings& part : parts) {
    if (!part.series) {
      sum += Sampler(part.add, mesh, 1, time).at_centres(Box::around(cell)).values.front();
    } else if (const auto& values = part.series->series; values && step < std::ssize(*values)) {  // Once it is read.
      sum += (*values)[step];
    }
  }
  if (!std::isfinite(precision == Precision::single ? static_cast<float>(sum) : sum)) {
    parts.back().at.place.refuse(
        fmt::format("gets {} at step {}, which is too large for the run's precision", sum, step));
  }
  return sum;
}

std::vector<PointSource> by_cell(const std::vector<SourceSettings>& sources) {
  std::vector<PointSource> points;
  for (const SourceSettings& source : sources) {
    auto point = std::ranges::find_if(
        points, [&](const PointSource& other) { return other.field == source.field && other.cell == source.at.cell; });
    if (point == points.end()) point = points.insert(point, {source.field, source.at.cell});
    point->parts.push_back(source);
  }
  return points;
}

}  // namespace halox::app
