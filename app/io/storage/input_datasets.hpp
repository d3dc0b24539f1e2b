// Opens the datasets that a run file names, and checks them.
#pragma once

#include "app/job/job.hpp"
#include "app/model/domain.hpp"

namespace halox::app {

// Both give each its checksum, and the means to read it. They throw bad input that names its key.

/// Collective. Each rank reads its own block.
void open_datasets(const Job& job, const Settings& settings, const Domain& domain);
/// Without MPI.
void open_datasets(const Settings& settings, const Mesh& mesh);

}  // namespace halox::app
