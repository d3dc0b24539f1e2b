#include "app/expression/scope.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

constexpr Scope widest_scope{.axes = 3, .has_time = true};

std::vector<std::pair<std::string, Term>> variables_of(const Scope& scope) {
  std::vector<std::pair<std::string, Term>> variables{{"pi", {.number = std::numbers::pi}}};
  for (int axis = 0; axis < scope.axes; ++axis) {
    const Axes along = Axes().set(axis);
    const std::string name{axis_names[axis]};
    variables.emplace_back(name, Term{.kind = Term::Kind::position, .axis = axis, .varies_along = along});
    variables.emplace_back(std::string{"ijk"[axis]},
                           Term{.kind = Term::Kind::index, .axis = axis, .varies_along = along});
    variables.emplace_back("n" + name, Term{.kind = Term::Kind::cells, .axis = axis});
  }
  if (scope.has_time) variables.emplace_back("t", Term{.kind = Term::Kind::time});
  return variables;
}

}  // namespace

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
  if (name == "t") return "only validate.exact may use t; remove it";
  if (is_built_in(name)) {
    if (axes == 0) return "this must be a constant, so it cannot use " + name;
    return fmt::format("the grid has {} {}, so there is no {}; remove it or add an axis", axes,
                       axes == 1 ? "axis" : "axes", name);
  }
  std::vector<std::string> known;
  for (const auto& variable : variables_of(*this)) known.push_back(variable.first);
  for (const Operation& function : functions()) known.emplace_back(function.name);
  if (parameters != nullptr) {
    for (const auto& parameter : parameters->values) known.push_back(parameter.first);
  }
  const std::string likely = nearest(name, known);
  if (!likely.empty()) return "unknown name " + in_quotes(name) + "; did you mean '" + likely + "'?";
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; });
  return "unknown name " + in_quotes(name) + "; define it under parameters, before it is used" +
         (is_ascii ? "" : ", or retype a typographic minus, power, quote or space in ASCII");
}

bool is_built_in(const std::string& name) {
  return widest_scope.variable(name) || widest_scope.function(name) != nullptr;
}

}  // namespace halox::app
