// Takes the solver from step to step, stopping for checks and output on the way.
#pragma once

#include "app/solver/solver.hpp"

namespace halox::app {

/// Whether the run stops here by its tolerance. A stop for output is no check, or it would change where runs end.
bool has_converged(const Problem& problem, const LoopState& state);

/// What happens beside the steps. All ranks must give the same answers.
class LoopObserver {
 public:
  virtual ~LoopObserver() = default;

  /// After every exchange and its steps. True interrupts the run, after one more step.
  virtual bool reached(Index step) = 0;
  /// The next step after `step` at which stopped_at() has something to do.
  [[nodiscard]] virtual Index next_stop(Index step) const = 0;
  /// At those steps, at the end, and at checks that a round must end with. The fields are finite.
  virtual void stopped_at(const LoopState& state, bool is_last) = 0;
  /// In the place of that, where a solve has failed after at least one step. The state is that before the solve.
  virtual void failed_after(const LoopState& state) = 0;
};

/// Collective throughout.
class TimeLoop {
 public:
  TimeLoop(const Problem& problem, Watchdog& watchdog, Solver& solver, LoopObserver& observer, LoopState start);

  [[nodiscard]] const LoopState& state() const { return state_; }
  /// Ends the loop's use. Its traces may be too large to copy.
  [[nodiscard]] LoopState take_state() { return std::move(state_); }
  [[nodiscard]] bool has_ended() const {
    return state_.step >= problem_.steps || state_.converged || state_.interrupted || state_.solves.has_failed();
  }
  /// Steps are taken in place, so there is no way back to a check at which a tolerance should have ended the run, or
  /// integrals should have been taken.
  [[nodiscard]] bool stops_at_checks() const {
    return !solver_.checks_within_rounds() || problem_.time.tolerance || !problem_.integrals.empty();
  }
  /// The next step that no round may pass.
  [[nodiscard]] Index next_stop() const;

  /// Stops early if the run ends. Fails if a field turns non-finite.
  void run_until(Index step);

 private:
  void advance(int steps, Index stop);
  void keep_steps_before_failure();
  void record_check(Index step, const std::vector<FieldChange>& changes);

  const Problem& problem_;
  Watchdog& watchdog_;
  Solver& solver_;
  LoopObserver& observer_;
  LoopState state_;
  LoopState before_solve_;  ///< Without the history and the traces.
  Index last_finite_step_;
  Index last_traced_step_;
  bool interrupting_ = false;
};

}  // namespace halox::app
