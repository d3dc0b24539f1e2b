// Checkpoints: a snapshot, with all else that a run needs to go on with the same bits on any number of ranks.
#pragma once

#include "app/storage/directory_lock.hpp"
#include "app/storage/history_journal.hpp"

namespace halox::app {

/// All of a checkpoint but its cells.
struct CheckpointState {
  Description identity;
  Index3 cells{};
  std::optional<Index3> cells_per_rank{};
  bool run_had_ended = false;
  Index step = 0;
  std::vector<Stretch> stretches{};                  ///< That led to the step.
  std::map<std::string, std::uint64_t> checksums{};  ///< By dataset.
  JournalExtent journal{};
  std::string stored{};  ///< The JSON that these came from, which also has the changes and the latest checks.
};

/// Collective; the leader reads for all. Empty if there is no checkpoint. Throws bad input if it is damaged.
std::optional<CheckpointState> find_checkpoint(const Job& job, const std::filesystem::path& directory);

/// The checkpoint in a run's output directory. All calls are collective.
class Checkpoint {
 public:
  explicit Checkpoint(const Run& run);

  /// Loads the fields and verifies their checksums. The state must be of this run's problem.
  Course restore(Solver& solver, const CheckpointState& state);

  /// The last of a run holds the whole history, so that it can be copied on its own.
  void write(const DirectoryLock& lock, Solver& solver, const Course& course, bool is_last);

 private:
  std::vector<Check> restore_history(const CheckpointState& state, const nlohmann::json& stored);

  const Run& run_;
  std::filesystem::path path_;
  JournalExtent journal_;
  std::size_t checks_in_journal_ = 0;
};

}  // namespace halox::app
