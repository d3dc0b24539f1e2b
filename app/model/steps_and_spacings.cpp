#include "app/model/steps_and_spacings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/words.hpp"
#include "app/expression/evaluator.hpp"

namespace halox::app {
namespace {

bool differ(double a, double b) { return std::abs(a - b) > 1e-9 * std::abs(b); }

bool a_stage_has(const Settings& settings, Term::Kind kind) {
  const SystemSettings* const system = settings.equation.system();
  if (system == nullptr) return false;
  const auto has_it = [&](const auto& assignment) {
    return std::ranges::count(assignment.second.terms, kind, &Term::kind) > 0;
  };
  return std::ranges::any_of(system->stages,
                             [&](const StageSettings& stage) { return std::ranges::any_of(stage, has_it); });
}

/// What a name such as dx means where nothing hides it.
std::optional<double> built_in_value(const std::string& name, const Problem& problem) {
  if (name == "dt") return problem.dt;
  for (int axis = 0; axis < problem.mesh.axes; ++axis) {
    if (name == std::string{'d', axis_names[axis]}) return problem.mesh.spacing[axis];
  }
  return std::nullopt;
}

void refuse_hiding(const std::string& name, const Place& place, double built_in, InputErrors& errors) {
  errors.add(
      place,
      name == "dt"
          ? fmt::format("a step takes {}, which this hides; rename it, or give it as time.dt with time.steps", built_in)
          : fmt::format("the grid's {} is {}, which this hides; rename it, or give a grid.length that agrees", name,
                        built_in));
}

void check_hiding_names(const Settings& settings, const Problem& problem, InputErrors& errors) {
  for (const auto& [name, parameter] : settings.hiding) {
    const auto& [value, place] = parameter;
    // A parameter that is only the most for time.dt may well be shrunk to land on time.end.
    if (name == "dt" && settings.time.dt == value && !problem.equation.has_unchecked_dt && !problem.steps_differ()) {
      continue;
    }
    const std::optional<double> built_in = built_in_value(name, problem);
    if (built_in && differ(value, *built_in)) refuse_hiding(name, place, *built_in, errors);
  }
  // Spacings of the user's own are sound, as for a stretched grid, until something also uses halox's.
  for (const auto& [name, formula] : settings.coefficients) {
    const std::optional<double> built_in = built_in_value(name, problem);
    const bool has_a_laplacian = problem.equation.order || a_stage_has(settings, Term::Kind::weight);
    if (!built_in || !(name == "dt" ? settings.time.dt || settings.time.end || !problem.equation.has_unchecked_dt
                                    : has_a_laplacian)) {
      continue;
    }
    if (formula.varies_in_space() || differ(Evaluator(formula, problem.mesh).at({}), *built_in)) {
      refuse_hiding(name, formula.place, *built_in, errors);
    }
  }
}

void check_signals(const Settings& settings, const Problem& problem, InputErrors& errors) {
  const TimeSettings& time = settings.time;
  if (std::ranges::none_of(settings.sources, [](const SourceSettings& source) { return source.series != nullptr; })) {
    return;
  }
  if (!time.dt && (!problem.equation.has_unchecked_dt || time.end)) {
    return errors.add(time.dt_place,
                      "a source's dataset has a value for each step; give the time between its values as time.dt");
  }
  if (time.dt && problem.dt && differ(*time.dt, *problem.dt)) {
    return errors.add(
        time.end_place,
        fmt::format("this shrinks dt to {}, which distorts a source's dataset; give time.steps", *problem.dt));
  }
  for (const auto& dataset : settings.datasets) {
    // A file's times are often floats.
    const auto is_dt = [&](double interval) { return std::abs(interval / problem.dt.value_or(interval) - 1) < 1e-4; };
    if (dataset->intervals.empty() || std::ranges::any_of(dataset->intervals, is_dt)) continue;
    errors.add(
        dataset->place,
        fmt::format("this series has a value every {:.7g}, and a step takes {}; give that as time.dt, or resample it",
                    dataset->intervals.front(), *problem.dt));
  }
}

}  // namespace

void check_steps_and_spacings(const Settings& settings, const Problem& problem, InputErrors& errors) {
  const TimeSettings& time = settings.time;
  if (time.end && !time.dt && a_stage_has(settings, Term::Kind::time_step)) {
    return errors.add(time.end_place,
                      "the stages use dt, and halox knows no stable one for a system; give time.dt too");
  }
  check_hiding_names(settings, problem, errors);
  check_signals(settings, problem, errors);
}

}  // namespace halox::app
