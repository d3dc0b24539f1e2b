#include "app/input/equation_section.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/common/limits.hpp"
#include "app/input/reference.hpp"

namespace halox::app {
namespace {

int read_order(const Value& section) {
  const Index order = section["order"].integer(2, Index{2} * kernels::max_star_radius).value_or(2);
  if (order % 2 != 0) section["order"].complain("must be 2, 4, 6 or 8, not " + std::to_string(order));
  return static_cast<int>(order);
}

FaceMean read_face_mean(const Value& section) {
  return section["face_mean"].choice({"harmonic", "arithmetic"}) == "arithmetic" ? FaceMean::arithmetic
                                                                                 : FaceMean::harmonic;
}

kernels::Stencil read_points(const Value& list, const Scope& scope) {
  const std::size_t errors_before = list.errors();
  std::vector<kernels::Point<double>> points;
  for (const Value& item : list.items(limits::points)) {
    item.allow_keys({"offset", "weight"});
    kernels::Point<double>& point = points.emplace_back();
    int axis = 0;
    for (const Value& along : item.required("offset", "[1, 0]").per_axis(scope.axes_known ? scope.axes : 0)) {
      point.offset[axis++] = static_cast<int>(along.integer(-kernels::max_offset, kernels::max_offset).value_or(0));
    }
    point.weight = item.required("weight", "0.25").number(scope).value_or(0);
  }
  if (list && points.empty() && list.errors() == errors_before) {
    list.complain("give at least one point, as in {offset: [1, 0], weight: 0.25}");
  }
  return kernels::Stencil::weighted_sum(scope.axes, points);
}

EquationSettings read_heat(const Value& section, const Scope& scope) {
  const HeatSettings heat{section["diffusivity"].formula(scope, 1), section["source"].formula(scope),
                          read_order(section), read_face_mean(section)};
  if (heat.diffusivity.varies_in_space() && heat.order != 2) {
    section["order"].complain("a diffusivity that varies in space needs order 2; change one of the two");
  }
  return {.values = heat,
          .description = {{"diffusivity", heat.diffusivity.canonical},
                          {"source", heat.source.canonical},
                          {"order", std::to_string(heat.order)}},
          .has_time_step = true,
          .order = heat.order};
}

EquationSettings read_poisson(const Value& section, const Scope& scope) {
  const PoissonSettings poisson{section["source"].formula(scope),
                                section["omega"].number(scope, Sign::positive).value_or(0.9),
                                section["diffusivity"].formula(scope, 1), read_face_mean(section)};
  if (poisson.omega > 1) section["omega"].complain("Jacobi diverges above 1; use less than 1, such as the default 0.9");
  return {poisson, {{"source", poisson.source.canonical}, {"omega", fmt::format("{}", poisson.omega)}}};
}

EquationSettings read_wave(const Value& section, const Scope& scope) {
  const WaveSettings wave{section["speed"].formula(scope, 1), read_order(section)};
  return {.values = wave,
          .description = {{"speed", wave.speed.canonical}, {"order", std::to_string(wave.order)}},
          .has_time_step = true,
          .fields_have_a_rate = true,
          .order = wave.order};
}

EquationSettings read_custom(const Value& section, const Scope& scope) {
  const CustomSettings custom{read_points(section.required("points", "[{offset: [0, 0], weight: 1}]"), scope),
                              section["source"].formula(scope)};
  Description description{{"source", custom.source.canonical}};
  for (const auto& [offset, weight] : custom.stencil.points) {
    description[fmt::format("points[{}]", fmt::join(offset.begin(), offset.begin() + scope.axes, " "))] =
        fmt::format("{}", weight);
  }
  return {custom, description};
}

EquationSettings read_system(const Value& section, const Scope& scope) {
  const Value list = section.required("stages", "[{u: u + dt*laplacian(u)}]");
  SystemSettings system{{}, read_order(section), list.place()};
  Description description{{"order", std::to_string(system.order)}};
  const std::size_t errors_before = section.errors();
  for (const Value& item : list.items(limits::stages)) {
    StageSettings stage;
    const std::vector<Value> entries = item.entries(limits::fields);
    if (item.is_map() && entries.empty()) item.complain("give a formula for a field, as in {u: u + dt*laplacian(u)}");
    for (const Value& entry : entries) {
      const std::optional<std::size_t> field = field_number(entry, scope.arrays->fields);
      const Formula formula = entry.formula(scope.with_fields(system.order));
      description[fmt::format("stages[{}].{}", system.stages.size(), entry.key())] = formula.canonical;
      if (field) stage.emplace_back(*field, formula);
    }
    system.stages.push_back(std::move(stage));
  }
  if (list && system.stages.empty() && section.errors() == errors_before) {
    list.complain("give at least one stage, as in [{u: u + dt*laplacian(u)}]");
  }
  return {.values = system, .description = description, .has_time_step = true, .order = system.order};
}

struct EquationType {
  std::string name;
  std::vector<std::string> keys;
  EquationSettings (*read)(const Value& section, const Scope& scope);
};

const std::vector<EquationType> equation_types{
    {"heat", {"diffusivity", "source", "order", "face_mean"}, read_heat},
    {"poisson", {"source", "omega", "diffusivity", "face_mean"}, read_poisson},
    {"wave", {"speed", "order"}, read_wave},
    {"custom", {"points", "source"}, read_custom},
    {"system", {"stages", "order"}, read_system}};

}  // namespace

std::optional<EquationSettings> read_equation(const Value& section, const Scope& scope) {
  std::vector<std::string> names;
  std::vector<std::string> keys{"type"};
  for (const EquationType& type : equation_types) {
    names.push_back(type.name);
    for (const std::string& key : type.keys) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  section.allow_keys(keys);
  const std::optional<std::string> name = section.required("type", "heat").choice(names);
  if (!name) return std::nullopt;

  const EquationType& type = *std::ranges::find(equation_types, *name, &EquationType::name);
  for (const std::string& key : keys) {
    if (key != "type" && section[key] && std::ranges::count(type.keys, key) == 0) {
      section[key].complain(
          fmt::format("{} does not use this key; remove it. Its keys are {}", *name, fmt::join(type.keys, ", ")));
    }
  }
  EquationSettings equation = type.read(section, scope);
  equation.type = type.name;
  // Stored files without the key have the harmonic mean.
  if (read_face_mean(section) == FaceMean::arithmetic) equation.description["face_mean"] = "arithmetic";
  return equation;
}

}  // namespace halox::app
