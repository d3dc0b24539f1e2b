#include "app/solver/problem.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/failure.hpp"
#include "app/input/limits.hpp"
#include "app/input/validate_section.hpp"
#include "app/solver/sampler.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

constexpr double share_of_limit = 0.9;
constexpr double rounding = 1e-12;

[[noreturn]] void refuse(const Place& place, const std::string& problem) { throw bad_input(place.says(problem)); }

void check_size(const GridSettings& grid, const Index3& parts) {
  double cells = 1;
  for (int axis = 0; axis < 3; ++axis)
    cells *= static_cast<double>(grid.cells[axis]) * static_cast<double>(parts[axis]);
  if (cells > limits::cells) {
    refuse(grid.cells_place,
           fmt::format("{:.3g} cells would fit in no memory; the limit is 2^50, so use fewer", cells));
  }
}

std::optional<Index3> given_process_grid(const Settings& settings, int ranks) {
  const std::optional<Index3>& parts = settings.parallel.process_grid;
  if (!parts) return std::nullopt;
  double product = 1;
  for (const Index count : *parts) product *= static_cast<double>(count);
  if (product != ranks) {
    refuse(settings.parallel.process_grid_place,
           fmt::format("{} makes {} ranks, but there are {}; change one of them, or use auto",
                       extents_text(*parts, settings.grid.axes), product, ranks));
  }
  return parts;
}

kernels::Geometry geometry_of(const Settings& settings, const Mesh& mesh, const kernels::Stencil& stencil) {
  kernels::Geometry geometry{mesh.grid.cells, {}, stencil.reach()};
  for (int axis = 0; axis < mesh.axes; ++axis) {
    const auto& [low, high] = settings.boundary[axis];
    geometry.walls[axis] = {low.kind, high.kind};
    if (!mirrors(low.kind) && !mirrors(high.kind)) continue;
    const Index radius = std::max(geometry.reach.low[axis], geometry.reach.high[axis]);
    geometry.reach.low[axis] = geometry.reach.high[axis] = radius;
    if (mesh.grid.cells[axis] < radius) {
      refuse(
          (mirrors(low.kind) ? low : high).value.place(),
          fmt::format(
              "this wall mirrors {0} cells, but the {1} axis has {2}; give it at least {0}, or use a narrower stencil",
              radius, axis_names[axis], mesh.grid.cells[axis]));
    }
  }
  return geometry;
}

void choose_time_step(const Settings& settings, double largest_material, Problem& problem) {
  const TimeSettings& time = settings.time;
  problem.steps = time.steps.value_or(0);
  if (settings.equation->material() == nullptr) {
    const std::string no_time = settings.equation_type + " has no time step; ";
    if (time.dt) refuse(time.dt_place, no_time + "remove this key");
    if (time.end) refuse(time.end_place, no_time + "give time.steps instead");
    return;
  }

  const double limit = settings.equation->dt_limit(problem.mesh, largest_material);
  if (std::isfinite(limit)) problem.dt_limit = limit;
  if (!(limit > 0))
    refuse(settings.equation->material()->place(),
           "no time step is stable with this on cells so small; rescale the units");
  if (!time.dt && !problem.dt_limit) {
    refuse(time.dt_place,
           settings.equation->material()->place().key + " is zero everywhere, so no limit gives dt; set it");
  }
  if (time.dt > limit * (1 + rounding)) {
    refuse(time.dt_place, fmt::format("{} is unstable; use at most {}, or auto", *time.dt, limit));
  }
  double dt = time.dt.value_or(share_of_limit * limit);
  if (time.end) {
    const double steps = std::ceil(*time.end / dt * (1 - rounding));
    if (steps > limits::steps)
      refuse(time.end_place, fmt::format("takes {:.3g} steps of {:.3g}; use an earlier end or fewer cells", steps, dt));
    problem.steps = static_cast<Index>(steps);
    if (problem.steps > 0) dt = *time.end / steps;
  }
  problem.dt = dt;
}

/// The mistakes that show only once the grid and the number of steps are known.
void check_against(const Settings& settings, const Problem& problem) {
  Mistakes mistakes;
  const Mesh& mesh = problem.mesh;
  const std::string cells = extents_text(mesh.grid.cells, mesh.axes);
  for (const Probe& probe : settings.output.probes) {
    if (!mesh.grid.box().contains(probe.cell)) {
      mistakes.add(probe.place, fmt::format("cell {} is outside the {} grid; indices count from 0",
                                            cell_text(probe.cell, mesh.axes), cells));
    }
  }
  if (const std::optional<Reference>& reference = settings.validate.reference) {
    if (const std::string mismatch = mismatch_of(*reference, settings, cells); !mismatch.empty())
      refuse(reference->place, mismatch);
    for (const ExpectedChange& expected : reference->history) {
      if (expected.step > problem.steps || expected.step % settings.time.check_every != 0) {
        mistakes.add(expected.place,
                     fmt::format("the run has no check at step {}: it checks every {} of its {} steps; change "
                                 "time.check_every or the reference, or use --set validate=null",
                                 expected.step, settings.time.check_every, problem.steps));
        break;
      }
    }
  }
  mistakes.raise();
}

}  // namespace

Index3 process_grid_for_weak_scaling(int axes, int ranks) {
  Grid cube{.periodic = {true, true, true}};
  std::fill_n(cube.cells.begin(), axes, Index{1} << (axes == 3 ? 20U : 31U));
  return Decomposition(cube, ranks).process_grid().value_or(Index3{});
}

Domain split_domain(const Settings& settings, int ranks) {
  GridSettings grid = settings.grid;
  if (grid.stored_cells) {
    grid.cells = *grid.stored_cells;
    grid.per_rank = false;
  }
  Mesh mesh{grid.axes, {grid.cells}, {1, 1, 1}, grid.origin};
  for (int axis = 0; axis < grid.axes; ++axis) {
    mesh.grid.periodic[axis] = settings.boundary[axis][0].kind == kernels::WallKind::periodic;
  }
  std::optional<Index3> parts = given_process_grid(settings, ranks);
  try {
    if (grid.per_rank && !parts) parts = process_grid_for_weak_scaling(grid.axes, ranks);
    const Index3 copies = grid.per_rank && parts ? *parts : Index3{1, 1, 1};
    check_size(grid, copies);
    for (int axis = 0; axis < grid.axes; ++axis) {
      mesh.grid.cells[axis] *= copies[axis];
      if (grid.length) mesh.spacing[axis] = (*grid.length)[axis] / static_cast<double>(mesh.grid.cells[axis]);
    }
    return {mesh, parts ? Decomposition(mesh.grid, *parts) : Decomposition(mesh.grid, ranks)};
  } catch (const UsageError& error) {
    refuse(settings.parallel.process_grid ? settings.parallel.process_grid_place : grid.cells_place, error.what());
  }
}

double largest_material(const Settings& settings, const Mesh& mesh, const std::vector<Box>& parts, int threads) {
  const Formula* material = settings.equation->material();
  if (material == nullptr) return 0;
  Sampler sampler(*material, mesh, threads);
  double largest = 0;
  const auto scan = [&](const Box& chunk) {
    const Samples samples = sampler.at_centres(chunk);
    const auto [least, most] = std::ranges::minmax(samples.values);
    if (least < 0) sampler.refuse_if(samples, [](double value) { return value < 0; }, "it must be zero or more");
    largest = std::max(largest, most);
  };
  for (const Box& part : parts) for_each_chunk(sampler.thinned(part), scan);
  return largest;
}

Problem pose_problem(const Settings& settings, const Domain& domain, double largest_material) {
  Problem problem{domain.mesh, domain.decomposition, {}, {}, {}, {}};
  choose_time_step(settings, largest_material, problem);
  problem.discretisation = settings.equation->discretise(problem.mesh, problem.dt.value_or(1));
  problem.discretisation.stencil.balance(settings.grid.precision == Precision::single
                                             ? std::numeric_limits<float>::digits
                                             : std::numeric_limits<double>::digits);
  problem.geometry = geometry_of(settings, problem.mesh, problem.discretisation.stencil);
  check_against(settings, problem);
  return problem;
}

}  // namespace halox::app
