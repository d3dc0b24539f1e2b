#pragma once

#include "app/solver/results.hpp"
#include "app/storage/output_directory.hpp"
#include "kernels/stopwatch.hpp"

namespace halox::app {

/// A whole run: set-up, time loop, statistics and validation. Collective. `since_start` times the set-up.
Results simulate(const Run& run, const Strategy& strategy, const OutputFlags& flags, bool show_progress,
                 const kernels::Stopwatch& since_start);

}  // namespace halox::app
