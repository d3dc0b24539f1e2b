// The output directory, and what a run writes there when.
#pragma once

#include "app/storage/directory_survey.hpp"
#include "app/storage/series.hpp"

namespace halox::app {

/// For --restart: gives the settings the checkpoint's steps so far and, under cells_per_rank, its grid, whatever the
/// number of ranks now. Collective.
Settings with_stored_run(const Job& job, Settings settings);

/// All calls are collective. With no output.directory, it does nothing.
class OutputDirectory {
 public:
  /// Makes and locks the directory. Fails, with nothing changed, if it cannot be written, another run is using it, or
  /// this one would destroy something.
  OutputDirectory(const Run& run, const OutputFlags& flags);
  /// After a failure too, the series lists every snapshot.
  ~OutputDirectory();

  /// Gives the solver its first fields, from the checkpoint or the run file; then clears what --overwrite may.
  Course begin(Solver& solver);

  [[nodiscard]] Index next_stop(Index step) const;
  void write_what_is_due(Solver& solver, const Course& course, bool is_last);

  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void write_snapshot(Solver& solver, Index step);
  /// Has the leader change files, if the directory is still this run's.
  void change(const std::function<void()>& work) const;

  const Run& run_;
  const OutputSettings& wanted_;
  std::optional<DirectoryLock> lock_;
  DirectorySurvey found_;
  Checkpoint checkpoint_;
  std::optional<Series> series_;  ///< On the leader.
  double seconds_ = 0;
};

}  // namespace halox::app
