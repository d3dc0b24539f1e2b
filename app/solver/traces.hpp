// Brings what the receivers have recorded to the leader.
#pragma once

#include "app/solver/results.hpp"

namespace halox::app {

/// Collective. `mine` holds the rows of `steps` steps, by step, field and receiver of this rank's block.
void gather_traces(const Job& job, const Problem& problem, const std::vector<double>& mine, Index steps,
                   Traces& traces);

}  // namespace halox::app
