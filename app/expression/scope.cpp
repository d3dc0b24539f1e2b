#include "app/expression/scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

constexpr Scope widest_scope{.axes = 3, .has_time = true, .has_dt = true};

std::optional<int> place_in(const std::vector<std::string>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<int>(found - names.begin()));
}

std::vector<std::string> coefficient_names(const NamedArrays* arrays) {
  std::vector<std::string> names;
  for (std::size_t n = 0; arrays != nullptr && n < arrays->coefficients.size(); ++n) {
    names.push_back(arrays->coefficients[n].first);
  }
  return names;
}

std::vector<std::pair<std::string, Term>> variables_of(const Scope& scope) {
  std::vector<std::pair<std::string, Term>> variables{{"pi", {.number = std::numbers::pi}}};
  for (int axis = 0; axis < scope.axes; ++axis) {
    const Axes along = Axes().set(axis);
    const std::string name{axis_names[axis]};
    variables.emplace_back(name, Term{.kind = Term::Kind::position, .axis = axis, .varies_along = along});
    variables.emplace_back(std::string{"ijk"[axis]},
                           Term{.kind = Term::Kind::index, .axis = axis, .varies_along = along});
    variables.emplace_back("n" + name, Term{.kind = Term::Kind::cells, .axis = axis});
    variables.emplace_back("d" + name, Term{.kind = Term::Kind::spacing, .axis = axis});
  }
  if (scope.has_time) variables.emplace_back("t", Term{.kind = Term::Kind::time, .varies_in_time = true});
  if (scope.has_dt) variables.emplace_back("dt", Term{.kind = Term::Kind::time_step});
  return variables;
}

}  // namespace

Scope Scope::with_time() const {
  Scope wider = *this;
  wider.has_time = wider.has_dt = true;
  return wider;
}

Scope Scope::with_fields(int order_of_laplacian) const {
  Scope wider = with_time();
  wider.has_fields = true;
  wider.order = order_of_laplacian;
  return wider;
}

bool Scope::is_ambiguous(const std::string& name) const {
  return has_fields && place_in(arrays->fields, name) &&
         (parameters->values.contains(name) || (name != "t" && is_built_in(name)));
}

std::optional<Term> Scope::array(const std::string& name) const {
  if (arrays == nullptr || axes == 0) return std::nullopt;
  if (const std::optional<int> number = place_in(coefficient_names(arrays), name)) {
    parameters->used.insert(name);
    return Term{.kind = Term::Kind::coefficient, .number_in_list = *number};
  }
  const std::optional<int> number = has_fields ? place_in(arrays->fields, name) : std::nullopt;
  if (!number) return std::nullopt;
  return Term{
      .kind = Term::Kind::field, .number_in_list = *number, .varies_along = (1U << axes) - 1, .reads_fields = true};
}

std::optional<double> Scope::parameter(const std::string& name) const {
  if (parameters == nullptr || !parameters->values.contains(name)) return std::nullopt;
  parameters->used.insert(name);
  return parameters->values.at(name);
}

std::optional<Term> Scope::variable(const std::string& name) const {
  for (const auto& [its_name, term] : variables_of(*this)) {
    if (its_name == name) return term;
  }
  return std::nullopt;
}

const Operation* Scope::function(const std::string& name) const {
  const auto found = std::ranges::find(functions(), name, &Operation::name);
  return found == functions().end() || (name == "noise" && axes == 0) ? nullptr : &*found;
}

std::string Scope::why_unknown(const std::string& name) const {
  if (name == "t") {
    return "only validate.exact, stages, sources, integrals, and the boundaries of an equation with a dt may use t; "
           "remove it";
  }
  if (name == "dt") return "dt is not known here; define it under parameters, and give that as time.dt";
  if (name == "laplacian" || (arrays != nullptr && place_in(arrays->fields, name) && !is_built_in(name))) {
    return "only a stage or an integral may use " + name + "; remove it";
  }
  std::vector<std::string> known = coefficient_names(arrays);
  if (widest_scope.variable(name) || is_built_in(name) || place_in(known, name)) {
    if (axes == 0) return "this must be a constant, so it cannot use " + name;
    return fmt::format("the grid has {} {}, so there is no {}; remove it or add an axis", axes,
                       axes == 1 ? "axis" : "axes", name);
  }
  if (arrays != nullptr && place_in(arrays->all_coefficients, name)) {
    return "a coefficient may use only those before it; move " + name + " up";
  }
  if (has_fields) {
    known.insert(known.end(), arrays->fields.begin(), arrays->fields.end());
    known.emplace_back("laplacian");
  }
  for (const auto& variable : variables_of(*this)) known.push_back(variable.first);
  for (const Operation& function : functions()) known.emplace_back(function.name);
  if (parameters != nullptr) {
    for (const auto& parameter : parameters->values) known.push_back(parameter.first);
  }
  const std::string likely = nearest(name, known);
  if (!likely.empty()) return "unknown name " + in_quotes(name) + "; did you mean '" + likely + "'?";
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; });
  return "unknown name " + in_quotes(name) +
         (has_fields ? "; define it under parameters, coefficients or fields"
                     : "; define it under parameters, before it is used") +
         (is_ascii ? "" : ", or retype a typographic minus, power, quote or space in ASCII");
}

bool is_built_in(const std::string& name) {
  const std::optional<Term> variable = widest_scope.variable(name);
  if (variable) return variable->kind != Term::Kind::spacing && variable->kind != Term::Kind::time_step;
  return widest_scope.function(name) != nullptr;
}

}  // namespace halox::app
