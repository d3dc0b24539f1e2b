#include "app/solver/time_loop.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/words.hpp"

namespace halox::app {

TimeLoop::TimeLoop(const Problem& problem, Watchdog& watchdog, Solver& solver, LoopObserver& observer, LoopState start)
    : problem_(problem),
      watchdog_(watchdog),
      solver_(solver),
      observer_(observer),
      state_(std::move(start)),
      last_finite_step_(state_.step) {}

Index TimeLoop::next_stop() const {
  return std::min({kernels::round_up(state_.step + 1, problem_.time.check_every), observer_.next_stop(state_.step),
                   problem_.steps});
}

void TimeLoop::run_until(Index step) {
  while (!has_ended() && state_.step < step) {
    const Index stop = next_stop();
    const Index before_stop = std::min(stop - 1, step);
    while (state_.step < before_stop && !interrupting_) {
      // Rounds of nearly equal length: a short last one would sweep the whole grid for little.
      const Index left = before_stop - state_.step;
      advance(kernels::divide_up(left, kernels::divide_up(left, solver_.strategy().tuning.depth)));
    }
    if (state_.step == step) return;
    advance(1);  // Alone, so that the step before it is still there to compare with.
    check();
    observer_.stopped_at(state_, has_ended());
  }
}

void TimeLoop::advance(Index steps) {
  watchdog_.set_step(state_.step + 1);
  solver_.advance(static_cast<int>(steps));
  state_.step += steps;
  interrupting_ = observer_.reached(state_.step) || interrupting_;
}

void TimeLoop::check() {
  state_.changes = solver_.changes();
  for (std::size_t field = 0; field < state_.changes.size(); ++field) {
    // The change is also NaN where a difference overflows, so the field itself has the last word.
    if (std::isfinite(state_.changes[field]) || solver_.is_finite(field)) continue;
    throw Failure(
        Status::failed,
        fmt::format("field {} turned non-finite between steps {} and {}; the scheme is unstable or the values "
                    "overflow, and a smaller time.check_every will narrow it down",
                    in_quotes(problem_.fields[field].name), last_finite_step_, state_.step));
  }
  last_finite_step_ = state_.step;

  if (state_.step % problem_.time.check_every == 0) state_.history.push_back({state_.step, state_.changes});
  state_.converged = has_converged(problem_, state_);
  state_.interrupted = interrupting_ && !has_ended();
}

bool has_converged(const Problem& problem, const LoopState& state) {
  const TimeSettings& time = problem.time;
  const bool is_check = state.step % time.check_every == 0 || state.step == problem.steps;
  return is_check && state.step > 0 && time.tolerance &&
         std::ranges::all_of(state.changes, [&](double change) { return change < *time.tolerance; });
}

}  // namespace halox::app
