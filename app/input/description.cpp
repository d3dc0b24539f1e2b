#include "app/input/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

#include "app/common/words.hpp"
#include "app/input/boundary.hpp"

namespace halox::app {
namespace {

/// Numbers with a fraction may differ by the last bits of a function, such as the exp(-1) that gave a parameter.
bool is_the_same(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& text) -> std::optional<double> {
    double number = 0;
    const auto length = std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data();
    if (length == 0 || std::isdigit(text.front()) == 0) return std::nullopt;
    text.remove_prefix(length);
    return number;
  };
  while (a != b) {
    if (a.empty() || b.empty()) return false;
    const std::optional<double> x = take_number(a);
    const std::optional<double> y = take_number(b);
    if (x && y &&
        (*x == *y || (std::abs(*x - *y) <= same_number_tolerance * *x &&
                      (*x != std::trunc(*x) || *y != std::trunc(*y) || *x > 0x1p64)))) {
      continue;
    }
    if (x || y || a.front() != b.front()) return false;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return true;
}

}  // namespace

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
  if (settings.solver) description["solver"] = "cg or multigrid";  // Either solves the same problem, to any tolerance.
  const auto describe_boundary = [&](const std::string& key, const Boundaries& boundary) {
    for (int axis = 0; axis < grid.axes; ++axis) {
      for (const int side : {kernels::low_side, kernels::high_side}) {
        const BoundaryCondition& condition = boundary[axis][side];
        description[fmt::format("{}.{}.{}", key, axis_names[axis], side == kernels::low_side ? "low" : "high")] =
            name_of(condition.kind) +
            (condition.kind == kernels::BoundaryKind::periodic ? "" : " " + condition.value.canonical);
      }
    }
  };
  describe_boundary("boundary", settings.boundary);
  for (const FieldSettings& field : settings.fields) {
    if (field.boundary) describe_boundary("fields." + field.name + ".boundary", *field.boundary);
    description["fields." + field.name + ".initial"] = field.initial.canonical;
    if (field.rate) description["fields." + field.name + ".rate"] = field.rate->canonical;
  }
  for (const auto& [name, formula] : settings.coefficients) description["coefficients." + name] = formula.canonical;
  for (std::size_t n = 0; n < settings.sources.size(); ++n) {
    const SourceSettings& source = settings.sources[n];
    description[fmt::format("sources[{}]", n)] =
        fmt::format("{} at {} adds {}", settings.fields[source.field].name, cell_text(source.at.cell, grid.axes),
                    source.series ? "a dataset" : source.add.canonical);
  }
  for (const auto& dataset : settings.datasets) {
    description[dataset->place.key] = fmt::format("a dataset with checksum {:016x}", dataset->checksum);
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
  for (const auto& [name, formula] : settings.output.integrals) {
    description["output.integrals." + name] = formula.canonical;
  }
  return description;
}

std::string first_difference(const Description& there, const Description& here) {
  const auto shown = [](const Description& description, const std::string& key) {
    const auto found = description.find(key);
    return found == description.end() ? "not given" : in_quotes(found->second);
  };
  if (there.contains("equation.omega") && here.contains("solver") && shown(here, "equation.type") == "'poisson'") {
    return "Jacobi's sweeps made it, which solver.method: jacobi asks for";
  }
  Description all = there;
  all.insert(here.begin(), here.end());
  // In the order of the alphabet, the keys of time come after those that dt follows from.
  for (const auto& [key, value] : all) {
    // No formula here can use such a coefficient, and none there does if the formulas are the same.
    if (key.starts_with("coefficients.") && !here.contains(key)) continue;
    if (!there.contains(key) || !here.contains(key) || !is_the_same(here.at(key), value)) {
      return fmt::format("{} is {} there and {} here", key, shown(there, key), shown(here, key));
    }
  }
  return "";
}

}  // namespace halox::app
