// One rank's part of the fields, and the step that advances them. Hides whether cells are float or double.
#pragma once

#include "app/job/watchdog.hpp"
#include "app/solver/strategy.hpp"

namespace halox::app {

/// What a run is made of. All of it outlives the Solver.
struct Run {
  const Job& job;
  const Settings& settings;
  const Problem& problem;
  const Resources& resources;
  Watchdog& watchdog;
};

/// The most seconds that any rank gives, by a reduction that has the run's deadline.
inline double slowest(const Run& run, double seconds) {
  const Watchdog::Watch watch(run.watchdog, Watchdog::Call::reduction);
  return detail::max_over(run.job.world(), seconds);
}

struct Residual {
  double relative = 0;      ///< |f + L u| over the same for u = 0. Infinite where only that is zero.
  double first_change = 0;  ///< The root mean square of a step from u = 0, which is that denominator's scale.

  // Zero unless no boundary fixes the level, and the sources do not balance.
  double least = 0;  ///< That any u has.
  double least_change = 0;
  double excess_source = 0;
};

struct FieldSummary {
  double min = 0;
  double max = 0;
  double mean = 0;
  double rms = 0;
  double change = 0;
  std::vector<double> probes{};
  std::uint64_t checksum = 0;
  std::optional<Residual> residual{};  ///< Of a steady equation.

  [[nodiscard]] double magnitude() const { return std::max(-min, max); }
};

/// This rank's seconds in the time loop so far.
struct LoopSeconds {
  double compute = 0;
  double pack = 0;
  double wait = 0;
};

/// All calls but read(), write(), finish() and seconds() are collective.
class Solver {
 public:
  enum class Level { current, previous };

  virtual ~Solver() = default;

  /// Makes the exchange and the back end. The depth may be any up to the one that the solver was made with. After a
  /// Failure, the strategy from before still runs.
  virtual void adopt(const Strategy& strategy) = 0;
  /// Frees them, so that the next need not fit beside them. Only adopt() may follow.
  virtual void drop_strategy() = 0;
  [[nodiscard]] virtual const Strategy& strategy() const = 0;
  [[nodiscard]] virtual const Exchange& exchange() const = 0;

  /// Sets the fields to their initial values.
  virtual void initialise() = 0;

  /// One exchange, and up to `depth` steps.
  virtual void advance(int steps) = 0;

  /// For each field, over the last step. That must have been an advance() of its own.
  virtual std::vector<double> changes() = 0;
  virtual bool is_finite(std::size_t field) = 0;
  /// All but `change` and `residual`.
  virtual FieldSummary summary(std::size_t field) = 0;

  virtual std::uint64_t checksum(std::size_t field, Level level) = 0;

  /// Until the next advance(), read() may then take the ghosts that one step reads, but for those beyond a wall.
  virtual void exchange_ghosts() = 0;

  /// Copy a part of this rank's block.
  void read(std::size_t field, const View<double>& host) { read(field, host, Level::current); }
  virtual void read(std::size_t field, const View<double>& host, Level level) = 0;
  virtual void write(std::size_t field, const View<double>& host, Level level) = 0;

  /// These two wait for the device.
  virtual void finish() = 0;
  virtual LoopSeconds seconds() = 0;
};

/// Allocates the fields and adopts the strategy. Collective.
std::unique_ptr<Solver> make_solver(const Run& run, const Strategy& strategy);

}  // namespace halox::app
