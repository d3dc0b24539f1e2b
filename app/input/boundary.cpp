#include "app/input/boundary.hpp"

#include <fmt/format.h>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

using kernels::BoundaryKind;

const std::vector<std::string> kind_names{"periodic", "dirichlet", "neumann", "fixed"};
const std::vector<std::string> kinds_with_a_value{kind_names.begin() + 1, kind_names.end()};

std::optional<BoundaryKind> kind_with_a_value(const std::string& word) {
  const auto found = std::find(kind_names.begin() + 1, kind_names.end(), lower_case(word));
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<BoundaryKind>(found - kind_names.begin());
}

/// Whether `value` is a condition rather than a map of axes or sides.
bool is_condition(const Value& value) {
  if (!value.is_map()) return true;
  return std::ranges::any_of(value.entries(limits::values),
                             [](const Value& entry) { return kind_with_a_value(entry.key()).has_value(); });
}

std::vector<std::string> or_a_condition(std::vector<std::string> keys) {
  keys.insert(keys.end(), kinds_with_a_value.begin(), kinds_with_a_value.end());
  return keys;
}

/// Empty after an error.
std::optional<BoundaryCondition> read_condition(const Value& value, const Scope& scope) {
  if (!value.is_map()) {
    const std::optional<std::string> word = value.choice(kind_names);
    if (word == "periodic") return BoundaryCondition{};
    if (word) value.complain(fmt::format("{0} needs a value, as in {{{0}: 0}}", *word));
    return std::nullopt;
  }
  std::vector<std::string> keys = kinds_with_a_value;
  std::vector<BoundaryCondition> found;
  const std::vector<Value> entries = value.entries(limits::values);
  for (const Value& entry : entries) {
    if (const std::optional<BoundaryKind> kind = kind_with_a_value(entry.key())) {
      if (entry.key() != lower_case(entry.key())) keys.push_back(entry.key());
      found.push_back({*kind, entry.formula(scope)});
    }
  }
  const auto narrows = [](const Value& entry) {
    return entry.key().size() == 1 || entry.key() == "low" || entry.key() == "high";
  };
  if (const auto narrower = std::ranges::find_if(entries, narrows); narrower != entries.end() && !found.empty()) {
    narrower->complain("a condition for all cannot be mixed with one for an axis or a side; give each its own");
    return std::nullopt;
  }
  value.allow_keys(keys);
  if (found.size() == 1) return found.front();
  if (found.size() > 1 || entries.empty()) value.complain("give exactly one condition, as in {dirichlet: 0}");
  return std::nullopt;
}

std::array<BoundaryCondition, 2> read_axis(const Value& axis, const Scope& scope) {
  if (is_condition(axis)) {
    const BoundaryCondition both = read_condition(axis, scope).value_or(BoundaryCondition{});
    return {both, both};
  }
  axis.allow_keys(or_a_condition({"low", "high"}));
  if (!axis["low"] && !axis["high"]) {
    if (axis.entries(limits::values).empty()) axis.complain("give a condition, as in {dirichlet: 0}");
    return {};
  }
  const auto low = read_condition(axis.required("low", "{dirichlet: 0}"), scope);
  const auto high = read_condition(axis.required("high", "{dirichlet: 0}"), scope);
  if (!low || !high) return {};
  if ((low->kind == BoundaryKind::periodic) != (high->kind == BoundaryKind::periodic)) {
    axis.complain("only one side is periodic; make both periodic, or neither");
  }
  return {*low, *high};
}

}  // namespace

std::string name_of(BoundaryKind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

Boundaries read_boundary(const Value& boundary, const Scope& scope) {
  Boundaries boundaries;
  const bool same_for_all = is_condition(boundary);
  if (!same_for_all) boundary.allow_keys(or_a_condition({"x", "y", "z"}));
  for (int axis = 0; axis < 3; ++axis) {
    const Value own = boundary[{axis_names[axis]}];
    if (axis < scope.axes) {
      boundaries[axis] = read_axis(same_for_all ? boundary : own, scope);
    } else if (own) {
      own.complain(
          fmt::format("the grid has no {} axis; remove this, or add the axis to grid.cells", axis_names[axis]));
    }
  }
  return boundaries;
}

}  // namespace halox::app
