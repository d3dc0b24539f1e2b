// From settings to a problem. It needs no MPI call and little memory, so `halox check` can run on a login node.
#pragma once

#include "app/model/domain.hpp"
#include "app/model/formula_scan.hpp"

namespace halox::app {

// These two throw bad input that lists every error.

/// `resumed` are the steps that led to the checkpoint of a restart.
Problem pose_problem(const Settings& settings, const Domain& domain, const MaterialScan& scan,
                     const std::vector<Stretch>& resumed);
/// The problem as far as a sample of the cells shows it.
Problem preview_problem(const Settings& settings, int ranks);

/// For read_settings: the errors that a preview would find.
FurtherChecks checks_for(int ranks);

}  // namespace halox::app
