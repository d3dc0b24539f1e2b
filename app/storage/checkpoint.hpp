// Checkpoints: a snapshot, with all else that a run needs to go on with the same bits on any number of ranks.
#pragma once

#include "app/solver/time_loop.hpp"

namespace halox::app {

/// All of a checkpoint but its cells.
struct CheckpointState {
  Description identity;
  Index3 cells{};
  std::optional<Index3> cells_per_rank{};
  bool run_had_ended = false;
  Course course{};  ///< Its fields are in the order of `fields`.
  std::vector<std::string> fields{};
  std::map<std::string, std::uint64_t> checksums{};  ///< By dataset.
};

/// One rank's reading. Throws bad input if the file is damaged.
CheckpointState read_checkpoint_state(const std::filesystem::path& path);

/// Collective. The new file is read back before it takes the place of the old.
void write_checkpoint(const Run& run, Solver& solver, const Course& course, const std::filesystem::path& path);

/// Collective. Loads the fields and verifies their checksums. The state must be of this run's problem.
Course restore_checkpoint(const Run& run, Solver& solver, const CheckpointState& state,
                          const std::filesystem::path& path);

}  // namespace halox::app
