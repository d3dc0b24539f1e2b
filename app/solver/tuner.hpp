// Improves on the model by timing other strategies. Every strategy gives the same bits, so the trials are the run's
// own first steps, and all that they cost is the switching and the time by which a loser is slower.
#pragma once

#include "app/solver/time_loop.hpp"

namespace halox::app {

/// The methods that a run may try on its own, each with its buffers.
std::vector<std::pair<std::string, Buffers>> methods_to_try(const Options& asked, Memory fields);

/// Varies only what the run file leaves at `auto`, and leaves the solver with the best strategy. Collective.
TuningRecord tune(const Job& job, Watchdog& watchdog, const StrategyModel& model, Solver& solver, TimeLoop& loop);

}  // namespace halox::app
