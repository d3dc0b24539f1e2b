// The output directory: what a run may do to the files that it finds there, and what it writes when.
#pragma once

#include <set>

#include "app/storage/checkpoint.hpp"

namespace halox::app {

struct OutputFlags {
  bool restart = false;
  bool overwrite = false;
};

/// For --restart under cells_per_rank: makes the checkpoint's grid the run's, whatever the number of ranks now.
/// Collective.
Settings with_stored_grid(const Job& job, Settings settings);

/// All calls are collective. With no output.directory, it does nothing.
class OutputDirectory {
 public:
  /// Makes the directory. Fails, with nothing changed, if it cannot be written or the run would destroy something.
  OutputDirectory(const Run& run, const OutputFlags& flags);

  /// Gives the solver its first fields, from the checkpoint or the run file; then clears what --overwrite may.
  Course begin(Solver& solver);

  [[nodiscard]] Index next_stop(Index step) const;
  void write_what_is_due(Solver& solver, const Course& course, bool is_last);

  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void look_at_checkpoint();
  void look_at_snapshots();
  void remove_stale_files() const;
  void write_snapshot(Solver& solver, Index step);

  const Run& run_;
  OutputFlags flags_;
  const OutputSettings& wanted_;
  std::filesystem::path checkpoint_;

  std::optional<CheckpointState> resume_from_;
  Index checkpoint_step_ = -1;  ///< Of a checkpoint of this problem, which only a later one may replace.
  std::set<Index> snapshots_;   ///< On the leader, as is the next.
  std::vector<std::filesystem::path> stale_;
  double seconds_ = 0;
};

}  // namespace halox::app
