#include "app/solver/time_loop.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"

namespace halox::app {

constexpr Index trace_batch = Index{1} << 19U;

TimeLoop::TimeLoop(const Problem& problem, Watchdog& watchdog, Solver& solver, LoopObserver& observer, LoopState start)
    : problem_(problem),
      watchdog_(watchdog),
      solver_(solver),
      observer_(observer),
      state_(std::move(start)),
      last_finite_step_(state_.step),
      last_traced_step_(state_.step) {
  for (std::vector<double>& rows : state_.traces) rows.reserve((problem.steps + 1) * problem.receivers.size());
}

Index TimeLoop::next_stop() const {
  const Index output_or_end = std::min(observer_.next_stop(state_.step), problem_.steps);
  if (!stops_at_checks()) return output_or_end;
  return std::min(kernels::round_up(state_.step + 1, problem_.time.check_every), output_or_end);
}

void TimeLoop::run_until(Index step) {
  while (!has_ended() && state_.step < step) {
    const Index stop = interrupting_ ? state_.step + 1 : next_stop();
    const Index fused_until = solver_.checks_within_rounds() ? stop : stop - 1;
    const Index left = std::max<Index>(std::min(fused_until, step) - state_.step, 1);
    // Rounds of nearly equal length: a short last one would sweep the whole grid for little.
    advance(static_cast<int>(kernels::divide_up(left, kernels::divide_up(left, solver_.strategy().tuning.depth))),
            stop);
    const bool stops = state_.step == stop || state_.solves.has_failed();
    // In batches, so that the rows on their way to the leader stay few.
    if (stops || (state_.step - last_traced_step_) * problem_.values_in_a_trace_row() > trace_batch) {
      solver_.extend(state_.traces, std::exchange(last_traced_step_, state_.step));
    }
    if (!stops) continue;
    if (state_.solves.has_failed()) return keep_steps_before_failure();
    state_.converged = has_converged(problem_, state_);
    state_.interrupted = interrupting_ && !has_ended();
    observer_.stopped_at(state_, has_ended());
  }
}

void TimeLoop::advance(int steps, Index stop) {
  watchdog_.set_step(state_.step + 1);
  if (problem_.solver) before_solve_ = {.step = state_.step, .changes = state_.changes, .solves = state_.solves};
  std::vector<Index> checked;
  for (int n = 1; n <= steps; ++n) {
    const Index step = state_.step + n;
    if (step % problem_.time.check_every != 0 && step != stop && !problem_.solver) {
      continue;  // Any solve may be the last.
    }
    solver_.plan_check(n);
    checked.push_back(step);
  }
  solver_.advance(steps);
  state_.step += steps;
  if (const SolveLog* const log = solver_.solve_log()) {
    for (const SolveRecord& solve : log->last_step) state_.solves = state_.solves + solve;
  }
  interrupting_ = observer_.reached(state_.step) || interrupting_;
  if (checked.empty()) return;
  const std::vector<std::vector<FieldChange>> changes = solver_.take_checks();
  for (std::size_t n = 0; n < checked.size(); ++n) record_check(checked[n], changes[n]);
}

void TimeLoop::keep_steps_before_failure() {
  LoopState& good = before_solve_;
  if (good.step == 0) return;
  good.interrupted = true;
  good.history = state_.history;
  std::erase_if(good.history, [&](const Check& check) { return check.step > good.step; });
  good.traces = std::move(state_.traces);
  for (std::vector<double>& rows : good.traces) rows.resize((good.step + 1) * problem_.receivers.size());
  observer_.failed_after(good);
}

void TimeLoop::record_check(Index step, const std::vector<FieldChange>& changes) {
  state_.changes.clear();
  for (std::size_t field = 0; field < changes.size(); ++field) {
    state_.changes.push_back(changes[field].norm);
    if (changes[field].field_is_finite) continue;
    throw Failure(
        Status::failed,
        fmt::format("field {} turned non-finite between steps {} and {}; the scheme is unstable or the values "
                    "overflow, and a smaller time.check_every will narrow it down",
                    in_quotes(problem_.fields[field].name), last_finite_step_, step));
  }
  last_finite_step_ = step;
  if (step % problem_.time.check_every != 0) return;
  const std::vector<Integral> integrals = solver_.integrals();
  state_.history.push_back({step, state_.changes, {integrals.begin(), integrals.end()}});
}

bool has_converged(const Problem& problem, const LoopState& state) {
  const TimeSettings& time = problem.time;
  const bool is_check = state.step % time.check_every == 0 || state.step == problem.steps;
  return is_check && state.step > 0 && time.tolerance &&
         std::ranges::all_of(state.changes, [&](double change) { return change < *time.tolerance; });
}

}  // namespace halox::app
