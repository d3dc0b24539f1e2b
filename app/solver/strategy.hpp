// The choices that change a run's speed and never its result.
#pragma once

#include "app/job/resources.hpp"
#include "app/solver/problem.hpp"
#include "kernels/backend.hpp"

namespace halox::app {

struct Strategy {
  kernels::Tuning tuning;
  bool overlap = false;
  Options exchange;
};

/// What the run file pins, and a model's choice for each `auto`. The same on all ranks.
Strategy model_strategy(const Settings& settings, const Problem& problem, const Resources& resources);

}  // namespace halox::app
