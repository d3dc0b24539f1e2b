#pragma once

#include "app/driver/setup.hpp"
#include "app/io/storage/output_directory.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::app {

/// A whole run: first fields, time loop, output, statistics and validation. Collective. `since_start` times the set-up.
Results simulate(const Job& job, const Settings& settings, Setup& setup, const OutputFlags& flags, bool show_progress,
                 const kernels::Stopwatch& since_start);

}  // namespace halox::app
