#include "app/input/field_sections.hpp"

#include <fmt/format.h>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/expression/tokens.hpp"
#include "app/input/boundary.hpp"
#include "app/input/field_names.hpp"
#include "app/input/output_section.hpp"
#include "kernels/stage/formulas/arguments.hpp"

namespace halox::app {
namespace {

/// Whether formulas can use the key of `entry`, which names a field or a coefficient.
bool check_array_name(const Value& entry, const Scope& scope, std::string_view what) {
  const std::string& name = entry.key();
  if (!is_name(name) || std::ssize(name) > limits::name_length) {
    entry.complain(
        fmt::format("formulas use this {}'s name, so make it a letter and then letters, digits or _, {} at most", what,
                    limits::name_length));
  } else if (is_built_in(name) && name != "t") {
    entry.complain(fmt::format("{0} is built in; call the {1} something else, such as {0}0", name, what));
  } else if (scope.parameters->values.contains(name)) {
    entry.complain(fmt::format("a parameter has this name too; rename it or the {}", what));
  } else {
    return true;
  }
  return false;
}

}  // namespace

std::vector<NamedFormula> read_coefficients(const Value& section, const Scope& scope, DatasetList& datasets,
                                            NamedArrays& arrays) {
  std::vector<NamedFormula> coefficients;
  for (const Value& entry : section.entries(limits::coefficients)) {
    if (!check_array_name(entry, scope, "coefficient")) continue;
    if (std::ranges::count(arrays.fields, entry.key()) > 0) entry.complain("a field has this name too; rename one");
    coefficients.push_back({entry.key(), datasets.cell_values(entry, scope)});
    arrays.coefficients.emplace_back(entry.key(), coefficients.back().formula);
  }
  return coefficients;
}

Scope boundary_scope(const Scope& scope, const std::optional<EquationSettings>& equation) {
  return !equation || equation->has_time_step ? scope.with_time() : scope;
}

std::vector<FieldSettings> read_fields(const Value& section, const Scope& scope,
                                       const std::optional<EquationSettings>& equation, DatasetList& datasets) {
  const std::size_t errors_before = section.errors();
  const bool in_a_system = equation && equation->system() != nullptr;
  std::vector<FieldSettings> fields;
  for (const Value& entry : section.entries(in_a_system ? kernels::portable::most_fields : limits::fields)) {
    const std::string& name = entry.key();
    if (!is_field_name(name)) {
      entry.complain(
          fmt::format("a field's name is one line of printable text, of 1 to {} bytes", limits::name_length));
    } else if (in_a_system) {
      check_array_name(entry, scope, "field");
    }
    entry.allow_keys({"initial", "rate", "boundary"});
    FieldSettings& field = fields.emplace_back(FieldSettings{name, datasets.cell_values(entry["initial"], scope)});
    if (!equation || equation->fields_have_a_rate) {
      field.rate = datasets.cell_values(entry["rate"], scope);
    } else if (entry["rate"]) {
      entry["rate"].complain(equation->type + " does not use this key; remove it");
    }
    if (entry["boundary"]) field.boundary = read_boundary(entry["boundary"], boundary_scope(scope, equation));
  }
  if (section && fields.empty() && section.errors() == errors_before) {
    section.complain("give at least one field, as in {u: {initial: 0}}");
  }
  return fields;
}

void refuse_axes_left_out(const Value& section, const Settings& settings) {
  for (const FieldSettings& field : settings.fields) {
    const Value own = section[field.name]["boundary"];
    if (!own["x"] && !own["y"] && !own["z"]) continue;
    for (int axis = 0; axis < settings.grid.axes; ++axis) {
      const kernels::BoundaryKind of_the_run = settings.boundary[axis][0].kind;
      if (own[{axis_names[axis]}] || of_the_run == kernels::BoundaryKind::periodic) continue;
      own.complain(fmt::format("{0} is left out, which may mean periodic or the run's {1}; say which, under {0}",
                               axis_names[axis], name_of(of_the_run)));
    }
  }
}

void agree_on_periodic_axes(const Value& section, Settings& settings) {
  if (settings.fields.empty() || section.errors() > 0) return;  // A boundary with an error reads as periodic.
  const auto has_the_runs = [](const FieldSettings& field) { return !field.boundary; };
  auto first = std::ranges::find_if(settings.fields, has_the_runs);
  if (first == settings.fields.end()) {
    first = settings.fields.begin();
    settings.boundary = *first->boundary;
  }
  for (const FieldSettings& field : settings.fields) {
    for (int axis = 0; axis < 3 && field.boundary; ++axis) {
      const bool wraps = (*field.boundary)[axis][0].kind == kernels::BoundaryKind::periodic;
      if (wraps == (settings.boundary[axis][0].kind == kernels::BoundaryKind::periodic)) continue;
      section[field.name]["boundary"].complain(fmt::format(
          "{} is {}periodic here, and {} for {}; make all fields agree. An axis that is left out is periodic",
          axis_names[axis], wraps ? "" : "not ", wraps ? "not" : "periodic", in_quotes(first->name)));
    }
  }
}

std::vector<SourceSettings> read_sources(const Value& list, const Scope& scope,
                                         const std::optional<EquationSettings>& equation, DatasetList& datasets) {
  std::vector<SourceSettings> sources;
  if (list && equation && !equation->has_time_step) {
    list.complain(equation->type + " has no time step; remove this key, and give equation.source");
    return sources;
  }
  const std::vector<std::string>& fields = scope.arrays->fields;
  for (const Value& item : list.items(limits::sources)) {
    item.allow_keys({"field", "cell", "add"});
    const std::optional<std::string> name = item.required("field", "u").text();
    const auto field = std::ranges::find(fields, name);
    if (name && field == fields.end() && !fields.empty()) {
      item["field"].complain("the run has no such field; " + suggestion(*name, fields));
    }
    SourceSettings source{static_cast<std::size_t>(field - fields.begin()),
                          read_cell(item.required("cell", "[3, 4]"), scope.axes_known ? scope.axes : 0)};
    const Value add = item.required("add", "sin(t)");
    if (!names_a_dataset(add)) {
      source.add = add.formula(scope.with_time());
    } else if (const std::shared_ptr<InputDataset> series = datasets.read(add)) {
      series->is_a_series = true;
      source.series = series;
    }
    if (field != fields.end()) sources.push_back(source);
  }
  return sources;
}

}  // namespace halox::app
