#include "app/model/equation.hpp"

#include <cmath>

#include "app/expression/evaluator.hpp"

namespace halox::app {
namespace {

using kernels::Form;

/// The weights of the cells 1, 2, ... away, by radius.
constexpr std::array<std::array<double, kernels::max_star_radius>, kernels::max_star_radius> arm_weights{{
    {1.0},
    {4.0 / 3, -1.0 / 12},
    {3.0 / 2, -3.0 / 20, 1.0 / 90},
    {8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560},
}};

/// The sum of the magnitudes of the Laplacian's weights, which bounds its eigenvalues.
double laplacian_bound(const Mesh& mesh, int order) {
  double centre = 0;
  double arms = 0;
  for (const double weight : arm_weights[order / 2 - 1]) {
    centre += 2 * weight;
    arms += 2 * std::abs(weight);
  }
  double bound = 0;
  for (int axis = 0; axis < mesh.axes; ++axis) bound += (centre + arms) / (mesh.spacing[axis] * mesh.spacing[axis]);
  return bound;
}

/// u + dt (diffusivity L u + source), or in flux form where the diffusivity varies.
Equation heat_equation(const HeatSettings& heat, int order, bool in_flux_form) {
  const auto discretise = [=](const Mesh& mesh, double dt) -> Discretisation {
    const Coefficient heating{heat.source, dt};
    if (!in_flux_form) {
      return {laplacian(Form::diffusion, mesh, order, dt * Evaluator(heat.diffusivity, mesh).at({})), heating};
    }
    Discretisation flux{{.form = Form::flux, .axes = mesh.axes}, heating, heat.diffusivity, {}, heat.face_mean};
    for (int axis = 0; axis < mesh.axes; ++axis) {
      flux.face_factor[axis] = dt / (mesh.spacing[axis] * mesh.spacing[axis]);
    }
    return flux;
  };
  const auto limit = [=](const Mesh& mesh, double largest) { return 2 / (largest * laplacian_bound(mesh, order)); };
  return {.order = order, .material = heat.diffusivity, .dt_limit = limit, .discretise = discretise};
}

Equation make_equation(const HeatSettings& heat) {
  return heat_equation(heat, heat.order, heat.diffusivity.varies_in_space());
}

/// Heat by backward Euler, u' - dt (div(diffusivity grad u') + source) = u. Poisson's equation is the same without u
/// and u', and with dt = 1. The limit on dt is that of explicit steps, for `dt: auto`.
Equation make_equation(const ImplicitSettings& settings) {
  Equation equation = heat_equation(settings, 2, /*in_flux_form=*/true);
  equation.is_implicit = true;
  equation.is_steady = settings.is_steady;
  if (settings.is_steady) {
    equation.discretise = [step = equation.discretise](const Mesh& mesh, double) { return step(mesh, 1); };
  }
  return equation;
}

/// Weighted Jacobi for -L u = source. That is a heat step with the dt that makes the centre weigh 1 - omega.
Equation make_equation(const PoissonSettings& poisson) {
  const auto discretise = [=](const Mesh& mesh, double /*dt*/) -> Discretisation {
    const double factor = poisson.omega / (laplacian_bound(mesh, 2) / 2);
    return {laplacian(Form::diffusion, mesh, 2, factor), {poisson.source, factor}};
  };
  return {.order = 2, .is_steady = true, .discretise = discretise};
}

/// 2u - u_previous + dt^2 speed^2 L u
Equation make_equation(const WaveSettings& wave) {
  // Both factors are of order one in any units, so neither leaves single precision's range.
  const auto discretise = [=](const Mesh& mesh, double dt) -> Discretisation {
    const double h = *std::min_element(mesh.spacing.begin(), mesh.spacing.begin() + mesh.axes);
    const Coefficient courant_squared{wave.speed, dt, h, /*is_squared=*/true};
    return {laplacian(Form::leapfrog, mesh, wave.order, h * h), courant_squared};
  };
  const auto limit = [=](const Mesh& mesh, double c) { return 2 / (c * std::sqrt(laplacian_bound(mesh, wave.order))); };
  return {.order = wave.order, .material = wave.speed, .dt_limit = limit, .discretise = discretise};
}

/// The sum of weight * u[cell + offset] over the user's points, plus the source.
Equation make_equation(const CustomSettings& custom) {
  return {.discretise = [=](const Mesh&, double) { return Discretisation{custom.stencil, {custom.source}}; }};
}

/// The user's own stages are no stencil; system_program.hpp turns them into instructions.
Equation make_equation(const SystemSettings& /*system*/) {
  const auto no_stencil = [](const Mesh& mesh, double) {
    return Discretisation{kernels::Stencil::weighted_sum(mesh.axes, {}), {}};
  };
  return {.has_unchecked_dt = true, .discretise = no_stencil};
}

}  // namespace

Equation equation_of(const EquationSettings& settings) {
  return std::visit([](const auto& values) { return make_equation(values); }, settings.values);
}

kernels::Stencil laplacian(kernels::Form form, const Mesh& mesh, int order, double factor) {
  kernels::Stencil stencil{.form = form, .axes = mesh.axes, .radius = order / 2};
  for (int axis = 0; axis < mesh.axes; ++axis) {
    for (int m = 0; m < stencil.radius; ++m) {
      stencil.arms[axis][m] = factor * arm_weights[stencil.radius - 1][m] / (mesh.spacing[axis] * mesh.spacing[axis]);
    }
  }
  return stencil;
}

}  // namespace halox::app
