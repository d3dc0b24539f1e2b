#include "app/solver/time_loop.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/words.hpp"

namespace halox::app {
namespace {

void require_finite(const Run& run, Solver& solver, const Course& course, Index last_finite_step) {
  for (std::size_t field = 0; field < course.changes.size(); ++field) {
    // The change is also NaN where its square overflows, so the field itself has the last word.
    if (std::isfinite(course.changes[field]) || solver.is_finite(field)) continue;
    throw Failure(
        Status::failed,
        fmt::format("field {} turned non-finite between steps {} and {}; the scheme is unstable or the values "
                    "overflow, and a smaller time.check_every will narrow it down",
                    in_quotes(run.settings.fields[field].name), last_finite_step, course.step));
  }
}

}  // namespace

Course run_time_loop(const Run& run, Solver& solver, const StepListener& listener) {
  const TimeSettings& time = run.settings.time;
  Course course{.changes = std::vector<double>(run.settings.fields.size())};
  const auto advance_to = [&](Index target) {
    while (course.step < target) {
      // Rounds of nearly equal length: a short last one would sweep the whole grid for little.
      const Index left = target - course.step;
      const Index steps = kernels::divide_up(left, kernels::divide_up(left, solver.strategy().tuning.depth));
      run.watchdog.set_step(course.step);
      solver.advance(static_cast<int>(steps));
      course.step += steps;
      listener(course.step);
    }
  };

  while (course.step < run.problem.steps && !course.converged) {
    const Index last_check = course.step;
    const Index next_check = std::min(kernels::round_up(course.step + 1, time.check_every), run.problem.steps);
    advance_to(next_check - 1);
    advance_to(next_check);  // Alone, so that the step before it is still there to compare with.
    course.changes = solver.changes();
    require_finite(run, solver, course, last_check);
    if (course.step % time.check_every == 0) course.history.push_back({course.step, course.changes});
    course.converged =
        time.tolerance && std::ranges::all_of(course.changes, [&](double change) { return change < *time.tolerance; });
  }
  return course;
}

}  // namespace halox::app
