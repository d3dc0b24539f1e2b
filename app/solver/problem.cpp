#include "app/solver/problem.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/input/validate_section.hpp"
#include "app/solver/time_step.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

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

/// A Laplacian divides by the square of the spacing.
void check_spacing(const Settings& settings, const Mesh& mesh, Mistakes& mistakes) {
  if (!settings.equation->order() || std::ranges::all_of(mesh.spacing, [](double h) { return std::isfinite(h * h); })) {
    return;
  }
  mistakes.add({settings.grid.cells_place.origin, "grid.length"},
               "the square of a cell's size overflows; rescale the units");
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
  const std::size_t mistakes_before = mistakes.count();
  check_spacing(settings, problem.mesh, mistakes);
  if (scan && mistakes.count() == mistakes_before) choose_time_step(settings, *scan, problem, mistakes);
  problem.discretisation = discretise(settings, problem.mesh, problem.dt.value_or(0));
  const kernels::Stencil& stencil = problem.discretisation.stencil;
  if (mistakes.count() == 0) {  // After another mistake, these would only repeat it.
    check_weights(settings, stencil, mistakes);
    if (settings.validate.reference) check_reference(settings, *settings.validate.reference, problem, mistakes);
  }
  problem.geometry = geometry_of(settings, problem.mesh, stencil, mistakes);
  if (scan && mistakes.count() == 0) check_rounded_stability(settings, *scan, problem, mistakes);
  if (settings.grid.per_rank) check_probes(settings, problem.mesh.grid.cells, mistakes);
  sample_formulas(settings, problem, mistakes);
  problem.warnings = mistakes.warnings();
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

double Problem::time_at(Index step) const {
  double time = dt ? 0 : static_cast<double>(step);
  Index first = 0;
  for (const Stretch& stretch : stretches_to(step)) {
    time += static_cast<double>(stretch.last_step - first) * stretch.dt;
    first = stretch.last_step;
  }
  return time;
}

std::vector<Stretch> Problem::stretches_to(Index step) const {
  if (!dt) return {};
  const auto holding = std::ranges::lower_bound(earlier, step, {}, &Stretch::last_step);
  std::vector stretches(earlier.begin(), holding);
  stretches.push_back({step, holding == earlier.end() ? *dt : holding->dt});
  return stretches;
}

Discretisation discretise(const Settings& settings, const Mesh& mesh, double dt) {
  Discretisation discretisation = settings.equation->discretise(mesh, dt);
  discretisation.stencil.balance(settings.grid.precision == Precision::single ? std::numeric_limits<float>::digits
                                                                              : std::numeric_limits<double>::digits);
  return discretisation;
}

// A mirrored ghost is exact only for a solution that is itself odd or even about the wall.
std::optional<int> order_of_accuracy(const Settings& settings) {
  const auto has_a_mirror = [](const auto& walls) { return mirrors(walls[0].kind) || mirrors(walls[1].kind); };
  const std::optional<int> order = settings.equation->order();
  return order && std::ranges::any_of(settings.boundary, has_a_mirror) ? 2 : order;
}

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
