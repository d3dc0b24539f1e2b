// What a run finds in its output directory, and may do to it.
#pragma once

#include <set>

#include "app/io/storage/checkpoint.hpp"

namespace halox::app {

struct OutputFlags {
  bool restart = false;
  bool overwrite = false;
  std::vector<NamedFile> named_files{};  ///< Those of the command line, which no output may replace.
  std::filesystem::path reference{};     ///< The run's own.
};

struct DirectorySurvey {
  std::optional<CheckpointRecord> resume_from{};
  Index checkpoint_step = -1;  ///< Of a checkpoint of this problem, which only a later one may replace.

  // On the leader alone.
  std::set<Index> snapshots{};                 ///< Of this problem.
  std::set<Index> reference_steps{};           ///< Those of them that are the run's reference, and must stay.
  std::vector<std::filesystem::path> stale{};  ///< To be removed once the run is sure to start.
};

/// Collective. Changes nothing. Throws bad input if the run would destroy an input, or a result that it may not.
DirectorySurvey survey_directory(const Job& job, const Problem& problem, const std::filesystem::path& directory,
                                 const OutputFlags& flags);

}  // namespace halox::app
