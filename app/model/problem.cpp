#include "app/model/problem.hpp"

#include <fmt/format.h>

namespace halox::app {

std::size_t Problem::first_with_boundary_of(std::size_t field) const {
  std::size_t first = 0;
  while (&boundary_of(first) != &boundary_of(field) || field_geometries[first] != field_geometries[field]) ++first;
  return first;
}

double Problem::time_at(Index step) const {
  double elapsed = dt ? 0 : static_cast<double>(step);
  Index first = 0;
  for (const Stretch& stretch : stretches_to(step)) {
    elapsed += static_cast<double>(stretch.last_step - first) * stretch.dt;
    first = stretch.last_step;
  }
  return elapsed;
}

std::vector<Stretch> Problem::stretches_to(Index step) const {
  if (!dt) return {};
  const auto holding = std::ranges::lower_bound(earlier, step, {}, &Stretch::last_step);
  std::vector stretches(earlier.begin(), holding);
  stretches.push_back({step, holding == earlier.end() ? *dt : holding->dt});
  return stretches;
}

Description Problem::identity_at(Index step) const {
  Description identity = physics;
  std::vector<Stretch> stretches = stretches_to(step);
  if (stretches.empty() || dt_is_estimate()) return identity;
  identity["time.dt"] = fmt::format("{}", stretches.back().dt);
  stretches.pop_back();
  for (const Stretch& stretch : stretches) {
    std::string& list = identity["time.earlier_dt"];
    list += fmt::format("{}{} to step {}", list.empty() ? "" : ", ", stretch.dt, stretch.last_step);
  }
  return identity;
}

Discretisation Problem::discretise(double step_length) const {
  Discretisation step = equation.discretise(mesh, step_length);
  step.stencil.balance(digits());
  return step;
}

// A mirrored ghost is exact only for a solution that is itself odd or even about the boundary.
std::optional<int> Problem::order_of_accuracy() const {
  const auto has_a_mirror = [](const auto& sides) { return mirrors(sides[0].kind) || mirrors(sides[1].kind); };
  const std::optional<int> order = equation.order;
  // A face on a boundary has the inner cell's diffusivity, which is half a cell off for a given gradient.
  const auto gives_a_gradient = [](const BoundaryCondition& side) {
    return side.kind == kernels::BoundaryKind::neumann && side.value.canonical != "0";
  };
  for (std::size_t field = 0; field < fields.size(); ++field) {
    for (int axis = 0; axis < mesh.axes; ++axis) {
      if (discretisation.conductivity.varies_along(axis) &&
          std::ranges::any_of(boundary_of(field)[axis], gives_a_gradient)) {
        return 1;
      }
    }
  }
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (order && std::ranges::any_of(boundary_of(field), has_a_mirror)) return 2;
  }
  return order;
}

}  // namespace halox::app
