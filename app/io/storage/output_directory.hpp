// The output directory, and what a run writes there when.
#pragma once

#include "app/io/storage/directory_survey.hpp"
#include "app/io/storage/series.hpp"

namespace halox::app {

/// All calls are collective. With no output.directory, it does nothing.
class OutputDirectory {
 public:
  /// Makes and locks the directory. Fails, with nothing changed, if it cannot be written, another run is using it, or
  /// this one would destroy something.
  OutputDirectory(const Job& job, const Problem& problem, const OutputSettings& wanted, const OutputFlags& flags);
  /// After a failure too, the series lists every snapshot.
  ~OutputDirectory();

  /// Sets the fields from the checkpoint. Empty, with nothing done, unless the run resumes from one.
  std::optional<LoopState> resume(const FieldViews& fields);
  /// Once the run is sure to start: clears what --overwrite may, and writes what is due before the first step.
  void begin(const FieldViews& fields, const LoopState& state);

  [[nodiscard]] Index next_stop(Index step) const;
  void write_what_is_due(const FieldViews& fields, const LoopState& state, bool is_last);
  /// For a step that is not the last. Such a snapshot may be written later, since no checkpoint depends on it.
  [[nodiscard]] bool has_only_a_snapshot_due(Index step) const;
  void write_snapshot(const std::vector<FieldView>& fields, Index step);

  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  void write_traces(const LoopState& state);
  /// Has the leader change files, if the directory is still this run's.
  void change(const std::function<void()>& work) const;

  const Job& job_;
  const Problem& problem_;
  const OutputSettings& wanted_;
  std::optional<DirectoryLock> lock_;
  DirectorySurvey found_;
  Checkpoint checkpoint_;
  std::optional<Series> series_;  ///< On the leader.
  double seconds_ = 0;
};

}  // namespace halox::app
