// The choices that change a run's speed and never its result.
#pragma once

#include "app/job/resources.hpp"
#include "app/solver/problem.hpp"
#include "kernels/backend.hpp"

namespace halox::app {

using Tile = std::array<Index, 2>;

struct Strategy {
  kernels::Tuning tuning;
  bool overlap = false;
  Options exchange;
  int deepest = 1;  ///< The depth that the arrays have room for.
};

/// What the run file pins, and a model's choice for each `auto`. The same on all ranks.
Strategy model_strategy(const Settings& settings, const Problem& problem, const Resources& resources);

/// With the model's tile for that depth.
Strategy with_depth(Strategy strategy, int depth, const Settings& settings, const Problem& problem,
                    const Resources& resources);

/// The --set flags that choose the same without a model or a trial.
std::string flags_that_pin(const Strategy& strategy, const Path& path);

}  // namespace halox::app
