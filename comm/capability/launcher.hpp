// What mpirun, srun and their kin tell a process through its environment.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace halox::detail {

/// This rank's number on its node. Works before MPI_Init.
std::optional<int> local_rank_from_environment();

struct Launch {
  int rank = 0;
  int ranks = 1;
  std::string variable{};  ///< The one that gave the number of ranks; empty if no launcher started this process.
};

/// A launcher of another MPI starts many one-rank jobs, so this can disagree with MPI_COMM_WORLD.
Launch launch_from_environment();

/// This process's environment without what ties it to its job, so that a child becomes an MPI job of its own.
/// The user's own MPI settings stay, or the child would test another configuration.
std::vector<std::string> environment_without_launcher();

}  // namespace halox::detail
