#include "app/model/time_step.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "app/common/limits.hpp"

namespace halox::app {
namespace {

constexpr double share_of_limit = 0.9;
constexpr double rounding = 1e-12;

/// Well above what rounding to single precision does to a stencil's eigenvalues, which is under 2e-6.
constexpr double safe_share = 1 - 1e-5;

/// Enough for rounding errors alone to spoil a result.
constexpr double ruinous_growth = 1000;

/// A wave needs the margin in double too: at the exact limit, its shortest mode grows with time.
double stated_limit(double exact_limit, Precision precision, bool has_two_levels) {
  return precision == Precision::single || has_two_levels ? safe_share * exact_limit : exact_limit;
}

/// Sets dt and the steps for a run that goes on from the end of `earlier`. Returns false if they are too many.
bool plan_steps(double dt, std::vector<Stretch> earlier, Problem& problem) {
  const TimeSettings& time = problem.time;
  problem.earlier = std::move(earlier);
  problem.dt = dt;
  if (!time.end) return true;
  const Index first = problem.earlier.empty() ? 0 : problem.earlier.back().last_step;
  const double left = *time.end - problem.time_at(first);
  double steps = left > 0 ? std::ceil(left / dt * (1 - rounding)) : std::floor(left / dt);
  if (std::abs(left) <= rounding * *time.end) steps = 0;
  if (!(steps <= static_cast<double>(limits::steps - first))) return false;
  problem.steps = static_cast<Index>(std::max(static_cast<double>(first) + steps, 0.0));
  if (steps > 0) problem.dt = left / steps;
  return true;
}

/// A restart keeps the checkpoint's dt if the run file still gives it, or if no step is left to take.
bool plan_resumed_steps(const std::vector<Stretch>& resumed, double dt, bool may_change_dt, Problem& problem) {
  const Stretch last = resumed.back();
  const std::vector before_last(resumed.begin(), resumed.end() - 1);
  if (!plan_steps(dt, before_last, problem)) return false;
  // Dividing two ends into steps can round one dt in two ways, and so can the functions in the material.
  if (std::abs(problem.dt.value_or(0) - last.dt) <= same_number_tolerance * last.dt) {
    problem.dt = last.dt;
  }
  if (problem.dt == last.dt || !may_change_dt) return true;
  if (!plan_steps(dt, resumed, problem)) return false;
  if (problem.steps <= last.last_step) {
    problem.earlier = before_last;
    problem.dt = last.dt;
  }
  return true;
}

void plan(double dt, const std::vector<Stretch>& resumed, bool may_change_dt, Problem& problem, InputErrors& errors) {
  if (resumed.empty() ? plan_steps(dt, {}, problem) : plan_resumed_steps(resumed, dt, may_change_dt, problem)) return;
  problem.dt.reset();
  errors.add(problem.time.end_place, fmt::format("takes {:.3g} steps of {:.3g}; use an earlier end or fewer cells",
                                                 *problem.time.end / dt, dt));
}

/// The logarithm of the factor by which a step multiplies the checkerboard mode, where that exceeds one.
double growth_rate(const Discretisation& discretisation, double largest_material, Precision precision) {
  const auto stored = [&](double weight) -> long double {
    return precision == Precision::single ? static_cast<float>(weight) : weight;
  };
  const kernels::Stencil& stencil = discretisation.stencil;
  long double eigenvalue = std::abs(stencil.centre);
  for (const auto& arm : stencil.arms) {
    for (const double weight : arm) eigenvalue += 2 * std::abs(weight);
  }
  for (const double factor : discretisation.face_factor) eigenvalue += 4 * stored(factor * largest_material);
  if (!stencil.has_two_levels()) return static_cast<double>(std::max(eigenvalue - 2, 0.0L));
  eigenvalue *= stored(discretisation.term.value_for(largest_material));
  return static_cast<double>(std::sqrt(std::max(eigenvalue - 4, 0.0L)));
}

/// Other boundaries, and odd periods, keep the eigenvalues below their bound.
bool admits_a_checkerboard(const kernels::Geometry& geometry, int axes) {
  for (int axis = 0; axis < axes; ++axis) {
    const bool even_period = geometry.periodic(axis) && geometry.cells[axis] % 2 == 0;
    if (!even_period && std::ranges::count(geometry.boundaries[axis], kernels::BoundaryKind::dirichlet) < 2) {
      return false;
    }
  }
  return true;
}

}  // namespace

void choose_time_step(const MaterialScan& scan, const std::vector<Stretch>& resumed, Problem& problem,
                      InputErrors& errors) {
  const TimeSettings& time = problem.time;
  problem.steps = time.steps.value_or(0);
  problem.material_is_sampled = scan.sampled;
  const std::optional<Formula>& material = problem.equation.material;
  if (problem.equation.has_unchecked_dt) {
    return plan(time.dt.value_or(1), resumed, /*may_change_dt=*/false, problem, errors);
  }
  problem.largest_material = scan.largest;
  problem.least_material = scan.least;
  if (!material || problem.equation.is_steady) return;

  const bool has_two_levels = problem.equation.discretise(problem.mesh, 0).stencil.has_two_levels();
  const double limit = problem.equation.dt_limit(problem.mesh, scan.largest);
  if (problem.solver) {
    return plan(time.dt.value_or(share_of_limit * limit), resumed, /*may_change_dt=*/true, problem, errors);
  }
  if (std::isfinite(limit)) problem.dt_limit = stated_limit(limit, problem.precision, has_two_levels);
  if (!(limit > 0)) {
    return errors.add(material->place, "no time step is stable with this on cells so small; rescale the units");
  }
  if (!time.dt && !problem.dt_limit) {
    if (scan.sampled) return;  // The run may find cells where it is not zero.
    return errors.add(time.dt_place, material->place.key + " is zero everywhere, so no limit gives dt; set it");
  }
  if (time.dt > limit * (1 + rounding)) {
    return errors.add(time.dt_place,
                      fmt::format("{} breaks the CFL condition, so it is unstable; use at most {}{}, or auto", *time.dt,
                                  *problem.dt_limit, scan.sampled ? " (by a sample of the cells)" : ""));
  }
  plan(time.dt.value_or(share_of_limit * limit), resumed, !has_two_levels, problem, errors);
}

void check_rounded_stability(const MaterialScan& scan, const Problem& problem, InputErrors& errors) {
  const std::optional<Formula>& material = problem.equation.material;
  const double rate = growth_rate(problem.discretisation, scan.largest, problem.precision);
  const double growth = std::exp(rate * static_cast<double>(problem.steps));
  if (!(growth > 2)) return;

  Place place = problem.time.dt_place;
  if (!material) place.key = "equation.omega";
  const std::string advice = fmt::format("use at most {}", problem.dt_limit.value_or(safe_share));
  const std::string cause = fmt::format("with its weights rounded to {} precision", name_of(problem.precision));
  // A run with a tolerance may end long before its last step, and cannot meet the tolerance once it grows.
  const auto admits_one = [&](const kernels::Geometry& field) {
    return admits_a_checkerboard(field, problem.mesh.axes);
  };
  const bool is_certain = std::ranges::any_of(problem.field_geometries, admits_one) && !problem.time.tolerance &&
                          (!material || !material->varies_in_space());
  if (is_certain && growth > ruinous_growth) {
    errors.add(place,
               fmt::format("at the very limit and {}, the scheme is unstable: errors double every {:.3g} steps; {}",
                           cause, std::numbers::ln2 / rate, advice));
  } else {
    errors.warn(place, fmt::format("at the very limit and {}, so long a run may be unstable; {}", cause, advice));
  }
}

}  // namespace halox::app
