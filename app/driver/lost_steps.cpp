#include "app/driver/lost_steps.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/words.hpp"
#include "app/model/solve_accuracy.hpp"

namespace halox::app {
namespace {

bool is_written_by_a_stage(const kernels::System& system, std::size_t field) {
  return std::ranges::any_of(system.stages, [&](const kernels::Stage& stage) {
    return std::ranges::count(stage.assignments, static_cast<int>(field), &kernels::Assignment::target) > 0;
  });
}

/// How many steps' losses may add up in a field.
double steps_that_add_up(const Problem& problem, std::size_t field, double steps, double range, double magnitude) {
  const bool has_a_source = problem.discretisation.term.formula.canonical != "0" || !problem.sources.empty();
  if (range == 0 && !has_a_source) return 0;
  if (problem.discretisation.stencil.has_two_levels()) {  // What a wave's rate has lost stays lost in every later step.
    return range > 0 && magnitude > 16 * range ? steps * steps : 0;
  }
  if (!problem.equation.material) {
    // Nothing tells how soon a scheme of the user's own settles, so only a level far above the range counts against it.
    const bool changes = is_written_by_a_stage(problem.system(), field);
    return changes && range > 0 && magnitude > 16 * range ? steps : 0;
  }
  const Boundaries& boundary = problem.boundary_of(field);
  return has_a_source && !fixes_the_level(boundary) ? steps : std::min(steps, 1 / slowest_decay(problem, boundary));
}

/// What a step adds to the field's own course: its change, or for leapfrog the change of that change.
double increment_of(const Problem& problem, std::size_t field, const FieldSummary& first, const FieldSummary& last,
                    double range) {
  const double rms_change = last.change / std::sqrt(problem.cell_count());
  if (!problem.discretisation.stencil.has_two_levels()) return rms_change / 2;
  // A wave's change passes through zero, so the slowest mode gives a floor for the angle that it turns in a step.
  const double slowest = slowest_decay(problem, problem.boundary_of(field)) * problem.mesh.dt * problem.least_material;
  const double turn = rms_change / std::max({first.deviation(), last.deviation(), range / 1000});
  return std::max(turn * turn, std::isfinite(slowest) ? slowest : 0) * range / 2;
}

}  // namespace

std::string why_steps_were_lost(const Problem& problem, const std::vector<FieldSummary>& initial,
                                const Results& results) {
  if (problem.equation.is_steady || results.state.interrupted) return "";
  for (std::size_t field = 0; field < initial.size(); ++field) {
    const FieldSummary& last = results.fields[field];
    const double last_place = AllowedError(problem, last.min, last.max).of_rounding;
    const double range = std::max(last.max, initial[field].max) - std::min(last.min, initial[field].min);
    const double steps =
        steps_that_add_up(problem, field, static_cast<double>(results.state.step), range, last.magnitude());
    const double allowed = problem.solver ? range / 1000 : range / 100;  // A solve promises more.
    if (steps < 2 || steps * last_place / 2 <= allowed) continue;
    if (increment_of(problem, field, initial[field], last, range) > last_place) continue;
    return fmt::format(
        "the steps of {} are lost to rounding: each adds no more than its last place, {:.2g}, which spoils "
        "a range of {:.2g}; use double precision, or subtract {:.6g} from the field and its boundary "
        "values",
        in_quotes(problem.fields[field].name), last_place, range, last.mean);
  }
  return "";
}

}  // namespace halox::app
