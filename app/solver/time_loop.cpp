#include "app/solver/time_loop.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/words.hpp"

namespace halox::app {

TimeLoop::TimeLoop(const Run& run, Solver& solver, LoopObserver& observer, Course start)
    : run_(run), solver_(solver), observer_(observer), course_(std::move(start)), last_finite_step_(course_.step) {}

Index TimeLoop::next_stop() const {
  return std::min({kernels::round_up(course_.step + 1, run_.settings.time.check_every),
                   observer_.next_stop(course_.step), run_.problem.steps});
}

void TimeLoop::run_until(Index step) {
  while (!has_ended() && course_.step < step) {
    const Index stop = next_stop();
    const Index before_stop = std::min(stop - 1, step);
    while (course_.step < before_stop && !interrupting_) {
      // Rounds of nearly equal length: a short last one would sweep the whole grid for little.
      const Index left = before_stop - course_.step;
      advance(kernels::divide_up(left, kernels::divide_up(left, solver_.strategy().tuning.depth)));
    }
    if (course_.step == step) return;
    advance(1);  // Alone, so that the step before it is still there to compare with.
    check();
    observer_.stopped_at(course_, has_ended());
  }
}

void TimeLoop::advance(Index steps) {
  run_.watchdog.set_step(course_.step + 1);
  solver_.advance(static_cast<int>(steps));
  course_.step += steps;
  interrupting_ = observer_.reached(course_.step) || interrupting_;
}

void TimeLoop::check() {
  course_.changes = solver_.changes();
  for (std::size_t field = 0; field < course_.changes.size(); ++field) {
    // The change is also NaN where a difference overflows, so the field itself has the last word.
    if (std::isfinite(course_.changes[field]) || solver_.is_finite(field)) continue;
    throw Failure(
        Status::failed,
        fmt::format("field {} turned non-finite between steps {} and {}; the scheme is unstable or the values "
                    "overflow, and a smaller time.check_every will narrow it down",
                    in_quotes(run_.settings.fields[field].name), last_finite_step_, course_.step));
  }
  last_finite_step_ = course_.step;

  if (course_.step % run_.settings.time.check_every == 0) course_.history.push_back({course_.step, course_.changes});
  course_.converged = has_converged(run_, course_);
  course_.interrupted = interrupting_ && !has_ended();
}

bool has_converged(const Run& run, const Course& course) {
  const TimeSettings& time = run.settings.time;
  const bool is_check = course.step % time.check_every == 0 || course.step == run.problem.steps;
  return is_check && course.step > 0 && time.tolerance &&
         std::ranges::all_of(course.changes, [&](double change) { return change < *time.tolerance; });
}

}  // namespace halox::app
