#include "app/model/solve_accuracy.hpp"

#include <cmath>
#include <numbers>

namespace halox::app {
namespace {

bool holds_a_value(const BoundaryCondition& side) {
  return side.kind == kernels::BoundaryKind::dirichlet || side.kind == kernels::BoundaryKind::fixed;
}

/// The second difference's eigenvalue for a sine of that half wavelength.
double eigenvalue_of_sine(Index cells) {
  return std::pow(2 * std::sin(std::numbers::pi / (2 * static_cast<double>(cells))), 2);
}

}  // namespace

AllowedError::AllowedError(const Problem& problem, double min, double max) {
  const double share = problem.precision == Precision::single ? 1e-3 : 1e-6;
  of_range = share * max - share * min;
  of_rounding = std::ldexp(std::max(-min, max), 1 - problem.digits());
}

bool fixes_the_level(const Boundaries& boundary) {
  return std::ranges::any_of(boundary, [](const auto& sides) { return std::ranges::any_of(sides, holds_a_value); });
}

bool is_singular(const Problem& problem, const Boundaries& boundary) {
  const double face = std::ranges::max(problem.discretisation.face_factor) * problem.largest_material;
  return !fixes_the_level(boundary) && (!problem.dt || std::ldexp(face, 1 - problem.digits()) > 1e-2);
}

// No mode is slower than that of a uniform material with the least diffusivity, whose modes are sines.
double slowest_decay(const Problem& problem, const Boundaries& boundary) {
  double lowest = 0;
  double above_zero = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < problem.mesh.axes; ++axis) {
    const Index n = problem.mesh.grid.cells[axis];
    const double face = problem.mesh.dt / std::pow(problem.mesh.spacing[axis], 2) * problem.least_material;
    const Index held_sides = std::ranges::count_if(boundary[axis], holds_a_value);
    if (held_sides > 0) lowest += face * eigenvalue_of_sine(held_sides == 2 ? n + 1 : 2 * n + 1);
    if (n > 1) above_zero = std::min(above_zero, face * eigenvalue_of_sine(n));
  }
  return fixes_the_level(boundary) ? lowest : above_zero;
}

double least_eigenvalue(const Problem& problem, const Boundaries& boundary) {
  if (!problem.dt) return slowest_decay(problem, boundary);
  return 1 + (fixes_the_level(boundary) ? slowest_decay(problem, boundary) : 0);
}

}  // namespace halox::app
