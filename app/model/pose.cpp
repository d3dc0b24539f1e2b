#include "app/model/pose.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/input/validate_section.hpp"
#include "app/model/geometry.hpp"
#include "app/model/steps_and_spacings.hpp"
#include "app/model/time_step.hpp"

namespace halox::app {
namespace {

/// A Laplacian divides by the square of the spacing.
void check_spacing(const Problem& problem, InputErrors& errors) {
  const auto has_a_square = [](double h) { return std::isfinite(h * h); };
  if (!problem.equation.order || std::ranges::all_of(problem.mesh.spacing, has_a_square)) {
    return;
  }
  errors.add({problem.cells_place.origin, "grid.length"}, "the square of a cell's size overflows; rescale the units");
}

void check_weights(const Problem& problem, InputErrors& errors) {
  const kernels::Stencil& stencil = problem.discretisation.stencil;
  const double largest =
      problem.precision == Precision::single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const auto fits = [&](double weight) { return std::abs(weight) <= largest && !vanishes(weight, problem.precision); };
  const auto all_fit = [&](const auto& arm) { return std::ranges::all_of(arm, fits); };
  const Discretisation& step = problem.discretisation;
  const double face = problem.solver ? 0 : std::ranges::max(step.face_factor) * problem.largest_material;
  const double speed = stencil.has_two_levels() ? step.term.value_for(problem.largest_material) : 0;
  if (fits(face) && fits(speed) && std::ranges::all_of(stencil.arms, all_fit) &&
      std::ranges::all_of(stencil.points, fits, &kernels::Point<double>::weight)) {
    return;
  }
  errors.add({problem.cells_place.origin},
             fmt::format("the stencil's weights are out of range in {} precision; rescale grid.length or the weights",
                         name_of(problem.precision)));
}

/// These two grow with the steps.
void check_series_and_traces(const Settings& settings, const Problem& problem, InputErrors& errors) {
  if (settings.time.end && problem.dt_is_estimate()) return;
  for (const auto& dataset : settings.datasets) {
    if (!dataset->series || std::ssize(*dataset->series) >= problem.steps) continue;
    errors.add(dataset->place,
               fmt::format("the dataset has {} and the run {}; give one for each step, with zeros "
                           "after the signal",
                           counted(std::ssize(*dataset->series), "value"), counted(problem.steps, "step")));
  }
  const double values = static_cast<double>(problem.values_in_a_trace_row()) * static_cast<double>(problem.steps + 1);
  if (values > limits::trace_values) {
    errors.add({problem.receivers.front().place.origin, "output.receivers"},
               fmt::format("the traces would hold {:.3g} values, and the limit is 2^27; use fewer receivers or steps",
                           values));
  }
}

/// Under cells_per_rank or time.end, these can be judged only now.
void check_reference(const Settings& settings, const Reference& reference, const Problem& problem,
                     InputErrors& errors) {
  const std::string mismatch =
      mismatch_of(reference, settings, extents_text(problem.mesh.grid.cells, problem.mesh.axes));
  if (!mismatch.empty()) return errors.add(reference.place, mismatch);
  const bool steps_are_known = !settings.time.end || !problem.dt_is_estimate();
  for (const ExpectedChange& expected : reference.history) {
    if ((steps_are_known && expected.step > problem.steps) || expected.step % settings.time.check_every != 0) {
      return errors.add(expected.place,
                        fmt::format("the run has no check at step {}: it checks every {} of its {} steps; change "
                                    "time.check_every or the reference, or use --set validate=null",
                                    expected.step, settings.time.check_every, problem.steps));
    }
  }
}

Problem pose(const Settings& settings, const Domain& domain, const std::optional<MaterialScan>& scan,
             const std::vector<Stretch>& resumed, InputErrors& errors) {
  const Mesh& mesh = domain.mesh;
  Problem problem{.mesh = mesh,
                  .decomposition = domain.decomposition,
                  .name = settings.name,
                  .equation_type = settings.equation.type,
                  .physics = describe_physics(settings, extents_text(mesh.grid.cells, mesh.axes)),
                  .precision = settings.grid.precision,
                  .cells_per_rank = settings.grid.cells_per_rank(),
                  .cells_place = settings.grid.cells_place,
                  .fields = settings.fields,
                  .boundary = settings.boundary,
                  .time = settings.time,
                  .solver = settings.solver,
                  .coefficients = settings.coefficients,
                  .sources = by_cell(settings.sources),
                  .receivers = settings.output.directory.empty() ? std::vector<Probe>{} : settings.output.receivers,
                  .equation = equation_of(settings.equation)};
  for (const auto& dataset : settings.datasets) problem.dataset_bytes_per_cell += dataset->bytes_per_cell;
  const std::size_t errors_before = errors.count();
  check_spacing(problem, errors);
  if (scan && errors.count() == errors_before) choose_time_step(*scan, resumed, problem, errors);
  problem.mesh.dt = problem.dt.value_or(1);
  problem.discretisation = problem.discretise(problem.dt.value_or(0));
  if (errors.count() == 0) {  // After another error, these would only repeat it.
    check_weights(problem, errors);
    if (settings.validate.reference) check_reference(settings, *settings.validate.reference, problem, errors);
  }
  work_out_geometry(settings, problem, errors);
  check_steps_and_spacings(settings, problem, errors);
  check_series_and_traces(settings, problem, errors);
  const bool takes_a_step = resumed.empty() || resumed.back().last_step < problem.steps;
  if (scan && takes_a_step && !problem.solver && errors.count() == 0) check_rounded_stability(*scan, problem, errors);
  if (settings.grid.per_rank) check_named_cells(settings, mesh.grid.cells, errors);
  sample_formulas(problem, settings.validate.exact, errors);
  problem.warnings = errors.warnings();
  return problem;
}

std::optional<Problem> pose_from_sample(const Settings& settings, int ranks, InputErrors& errors) {
  std::optional<Domain> domain;
  std::optional<MaterialScan> scan;
  if (!errors.attempt([&] { domain = split_domain(settings, ranks); })) {
    if (settings.grid.per_rank) return std::nullopt;
    Settings unsplit = settings;  // A grid that cannot be split can still show its other errors.
    unsplit.parallel.process_grid.reset();
    if (!errors.attempt([&] { domain = split_domain(unsplit, 1); })) return std::nullopt;
  }
  errors.attempt([&] { scan = sample_material(equation_of(settings.equation), domain->mesh); });
  return pose(settings, *domain, scan, {}, errors);
}

}  // namespace

Problem pose_problem(const Settings& settings, const Domain& domain, const MaterialScan& scan,
                     const std::vector<Stretch>& resumed) {
  InputErrors errors;
  Problem problem = pose(settings, domain, scan, resumed, errors);
  errors.raise();
  return problem;
}

Problem preview_problem(const Settings& settings, int ranks) {
  InputErrors errors;
  std::optional<Problem> problem = pose_from_sample(settings, ranks, errors);
  errors.raise();
  return std::move(*problem);
}

FurtherChecks checks_for(int ranks) {
  return [ranks](const Settings& settings, InputErrors& errors) { pose_from_sample(settings, ranks, errors); };
}

}  // namespace halox::app
