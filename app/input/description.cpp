#include "app/input/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/common/words.hpp"
#include "app/input/boundary.hpp"

namespace halox::app {

Description describe_physics(const Settings& settings, const std::string& cells) {
  const GridSettings& grid = settings.grid;
  const auto list = [&](const std::array<double, 3>& numbers) {
    return fmt::format("[{}]", fmt::join(numbers.begin(), numbers.begin() + grid.axes, ", "));
  };
  Description description{{"grid.cells", cells},
                          {"grid.origin", list(grid.origin)},
                          {"grid.precision", name_of(grid.precision)},
                          {"equation.type", settings.equation.type}};
  if (grid.length) description["grid.length"] = list(*grid.length);
  for (const auto& [key, value] : settings.equation.description) description["equation." + key] = value;
  for (const FieldSettings& field : settings.fields) {
    description["fields." + field.name + ".initial"] = field.initial.canonical;
    if (field.rate) description["fields." + field.name + ".rate"] = field.rate->canonical;
  }
  for (int axis = 0; axis < grid.axes; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const BoundaryCondition& condition = settings.boundary[axis][side];
      description[fmt::format("boundary.{}.{}", axis_names[axis], side == kernels::low_side ? "low" : "high")] =
          name_of(condition.kind) +
          (condition.kind == kernels::BoundaryKind::periodic ? "" : " " + condition.value.canonical);
    }
  }
  return description;
}

Description describe_run(const Settings& settings, const std::string& cells) {
  Description description = describe_physics(settings, cells);
  const TimeSettings& time = settings.time;
  if (time.steps) description["time.steps"] = std::to_string(*time.steps);
  if (time.end) description["time.end"] = fmt::format("{}", *time.end);
  if (time.dt) description["time.dt"] = fmt::format("{}", *time.dt);
  if (time.tolerance) description["time.tolerance"] = fmt::format("{}", *time.tolerance);
  description["time.check_every"] = std::to_string(time.check_every);
  for (const Probe& probe : settings.output.probes) {
    description["output.probes"] += cell_text(probe.cell, settings.grid.axes);
  }
  return description;
}

std::string first_difference(const Description& there, const Description& here) {
  const auto shown = [](const Description& description, const std::string& key) {
    const auto found = description.find(key);
    return found == description.end() ? "not given" : in_quotes(found->second);
  };
  Description all = there;
  all.insert(here.begin(), here.end());
  // In the order of the alphabet, the keys of time come after those that dt follows from.
  for (const auto& [key, value] : all) {
    if (!there.contains(key) || !here.contains(key) || here.at(key) != value) {
      return fmt::format("{} is {} there and {} here", key, shown(there, key), shown(here, key));
    }
  }
  return "";
}

}  // namespace halox::app
