#include "app/solver/problem.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/input/limits.hpp"
#include "app/input/validate_section.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

constexpr double share_of_limit = 0.9;
constexpr double rounding = 1e-12;

kernels::Geometry geometry_of(const Settings& settings, const Mesh& mesh, const kernels::Stencil& stencil,
                              Mistakes& mistakes) {
  kernels::Geometry geometry{mesh.grid.cells, {}, stencil.reach()};
  for (int axis = 0; axis < mesh.axes; ++axis) {
    const auto& [low, high] = settings.boundary[axis];
    geometry.walls[axis] = {low.kind, high.kind};
    if (!mirrors(low.kind) && !mirrors(high.kind)) continue;
    const Index radius = std::max(geometry.reach.low[axis], geometry.reach.high[axis]);
    geometry.reach.low[axis] = geometry.reach.high[axis] = radius;
    if (mesh.grid.cells[axis] < radius) {
      mistakes.add(
          (mirrors(low.kind) ? low : high).value.place(),
          fmt::format(
              "this wall mirrors {0} cells, but the {1} axis has {2}; give it at least {0}, or use a narrower stencil",
              radius, axis_names[axis], mesh.grid.cells[axis]));
    }
  }
  return geometry;
}

/// Leaves dt empty after a mistake.
void choose_time_step(const Settings& settings, const MaterialScan& scan, Problem& problem, Mistakes& mistakes) {
  const TimeSettings& time = settings.time;
  problem.steps = time.steps.value_or(0);
  problem.material_is_sampled = scan.sampled;
  problem.dt_is_estimate = scan.sampled && !time.dt;
  const Formula* material = settings.equation->material();
  if (material == nullptr) return;

  const double limit = settings.equation->dt_limit(problem.mesh, scan.largest);
  if (std::isfinite(limit)) problem.dt_limit = limit;
  if (!(limit > 0)) {
    return mistakes.add(material->place(), "no time step is stable with this on cells so small; rescale the units");
  }
  if (!time.dt && !problem.dt_limit) {
    if (scan.sampled) return;  // The run may find cells where it is not zero.
    return mistakes.add(time.dt_place, material->place().key + " is zero everywhere, so no limit gives dt; set it");
  }
  if (time.dt > limit * (1 + rounding)) {
    return mistakes.add(time.dt_place, fmt::format("{} is unstable; use at most {}, or auto", *time.dt, limit));
  }
  double dt = time.dt.value_or(share_of_limit * limit);
  if (time.end) {
    const double steps = std::ceil(*time.end / dt * (1 - rounding));
    if (!(steps <= limits::steps)) {
      return mistakes.add(time.end_place,
                          fmt::format("takes {:.3g} steps of {:.3g}; use an earlier end or fewer cells", steps, dt));
    }
    problem.steps = static_cast<Index>(steps);
    if (problem.steps > 0) dt = *time.end / steps;
  }
  problem.dt = dt;
}

void check_weights(const Settings& settings, const kernels::Stencil& stencil, Mistakes& mistakes) {
  const double largest = settings.grid.precision == Precision::single ? std::numeric_limits<float>::max()
                                                                      : std::numeric_limits<double>::max();
  const auto fits = [&](double weight) { return std::abs(weight) <= largest; };
  const auto all_fit = [&](const auto& arm) { return std::ranges::all_of(arm, fits); };
  if (std::ranges::all_of(stencil.arms, all_fit) &&
      std::ranges::all_of(stencil.points, fits, &kernels::Point<double>::weight)) {
    return;
  }
  mistakes.add({settings.grid.cells_place.origin},
               fmt::format("the stencil's weights are out of range in {} precision; rescale grid.length or the weights",
                           name_of(settings.grid.precision)));
}

/// Under cells_per_rank or time.end, these can be judged only now.
void check_reference(const Settings& settings, const Reference& reference, const Problem& problem, Mistakes& mistakes) {
  const std::string mismatch =
      mismatch_of(reference, settings, extents_text(problem.mesh.grid.cells, problem.mesh.axes));
  if (!mismatch.empty()) return mistakes.add(reference.place, mismatch);
  const bool steps_are_known = !settings.time.end || !problem.dt_is_estimate;
  for (const ExpectedChange& expected : reference.history) {
    if ((steps_are_known && expected.step > problem.steps) || expected.step % settings.time.check_every != 0) {
      return mistakes.add(expected.place,
                          fmt::format("the run has no check at step {}: it checks every {} of its {} steps; change "
                                      "time.check_every or the reference, or use --set validate=null",
                                      expected.step, settings.time.check_every, problem.steps));
    }
  }
}

Problem pose(const Settings& settings, const Domain& domain, const std::optional<MaterialScan>& scan,
             Mistakes& mistakes) {
  Problem problem{domain.mesh, domain.decomposition};
  if (scan) choose_time_step(settings, *scan, problem, mistakes);
  problem.discretisation = settings.equation->discretise(problem.mesh, problem.dt.value_or(0));
  kernels::Stencil& stencil = problem.discretisation.stencil;
  stencil.balance(settings.grid.precision == Precision::single ? std::numeric_limits<float>::digits
                                                               : std::numeric_limits<double>::digits);
  if (mistakes.count() == 0) {  // After another mistake, these would only repeat it.
    check_weights(settings, stencil, mistakes);
    if (settings.validate.reference) check_reference(settings, *settings.validate.reference, problem, mistakes);
  }
  problem.geometry = geometry_of(settings, problem.mesh, stencil, mistakes);
  if (settings.grid.per_rank) check_probes(settings, problem.mesh.grid.cells, mistakes);
  sample_formulas(settings, problem, mistakes);
  return problem;
}

std::optional<Problem> pose_from_sample(const Settings& settings, int ranks, Mistakes& mistakes) {
  std::optional<Domain> domain;
  std::optional<MaterialScan> scan;
  if (!mistakes.attempt([&] { domain = split_domain(settings, ranks); })) {
    if (settings.grid.per_rank) return std::nullopt;
    Settings unsplit = settings;  // A grid that cannot be split can still show its other mistakes.
    unsplit.parallel.process_grid.reset();
    if (!mistakes.attempt([&] { domain = split_domain(unsplit, 1); })) return std::nullopt;
  }
  mistakes.attempt([&] { scan = sample_material(settings, domain->mesh); });
  return pose(settings, *domain, scan, mistakes);
}

}  // namespace

Problem pose_problem(const Settings& settings, const Domain& domain, const MaterialScan& scan) {
  Mistakes mistakes;
  Problem problem = pose(settings, domain, scan, mistakes);
  mistakes.raise();
  return problem;
}

Problem preview_problem(const Settings& settings, int ranks) {
  Mistakes mistakes;
  std::optional<Problem> problem = pose_from_sample(settings, ranks, mistakes);
  mistakes.raise();
  return std::move(*problem);
}

FurtherChecks checks_for(int ranks) {
  return [ranks](const Settings& settings, Mistakes& mistakes) { pose_from_sample(settings, ranks, mistakes); };
}

}  // namespace halox::app
