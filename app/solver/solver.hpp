// One rank's part of the fields, and the step that advances them. Hides whether cells are float or double.
#pragma once

#include "app/common/field_view.hpp"
#include "app/job/watchdog.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

/// This rank's seconds in the time loop so far.
struct LoopSeconds {
  double compute = 0;
  double pack = 0;
  double wait = 0;
};

/// What one step did to a field.
struct FieldChange {
  double norm = 0;
  bool field_is_finite = true;
};

/// What an implicit run tells of its solves.
struct SolveLog {
  std::function<void(Index iterations, double residual)> observer = [](Index, double) {};
  std::vector<SolveRecord> last_step{};  ///< By field.
  std::span<const LevelCost> levels{};
};

/// All calls but solve_log(), plan_check(), views(), finish() and seconds() are collective.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Makes the exchange and the back end. The depth may be any up to the one that the solver was made with. After a
  /// Failure, the strategy from before still runs.
  virtual void adopt(const Strategy& strategy) = 0;
  /// On a GPU, where buffers and windows are slow to make: keeps the exchange in use for a later adopt(), until the
  /// next call of either of these two.
  virtual void hold_exchange() = 0;
  virtual void release_exchange() = 0;
  /// Frees the exchange and the back end, so that the next need not fit beside them. Only adopt() may follow.
  virtual void drop_strategy() = 0;
  [[nodiscard]] virtual const Strategy& strategy() const = 0;
  /// That of a round's first phase, or of a solve's finest level.
  [[nodiscard]] virtual const Exchange& exchange() const = 0;
  /// Of all phases.
  [[nodiscard]] virtual Counters counters() const = 0;
  [[nodiscard]] virtual GraphUse graph_use() const = 0;

  /// Sets the fields to their initial values.
  virtual void initialise() = 0;
  /// For fields that have been set to those of this step.
  virtual void resume_at(Index step) = 0;

  /// One round, of up to `depth` steps.
  virtual void advance(int steps) = 0;
  /// Has the next advance() check this step of its own, counted from 1.
  virtual void plan_check(int step) = 0;
  /// After that advance(), what the checked steps changed: by check, and then by field.
  virtual std::vector<std::vector<FieldChange>> take_checks() = 0;
  /// If not, a step that is checked must be an advance of its own.
  [[nodiscard]] virtual bool checks_within_rounds() const = 0;

  /// Null in an explicit run.
  virtual SolveLog* solve_log() = 0;

  virtual std::vector<Integral> integrals() = 0;
  /// Appends the rows of the steps since the last call, which was at step `since`.
  virtual void extend(Traces& traces, Index since) = 0;

  /// All but `change`, `probes` and `residual`.
  virtual FieldSummary summary(std::size_t field) = 0;

  /// Until the next advance(), views may then read the ghosts that one step reads, but for those beyond a boundary.
  virtual void exchange_ghosts() = 0;

  /// Valid as long as the solver.
  virtual FieldViews views() = 0;

  /// These two wait for the device.
  virtual void finish() = 0;
  virtual LoopSeconds seconds() = 0;
};

/// Allocates the fields and adopts the strategy. Collective. The first three arguments must outlive the solver.
std::unique_ptr<Solver> make_solver(const Job& job, Watchdog& watchdog, const Problem& problem,
                                    const Resources& resources, const Strategy& strategy);

}  // namespace halox::app
