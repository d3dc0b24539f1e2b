// From a run file to all that a solver needs, for the commands that run as an MPI job.
#pragma once

#include "app/solver/solver.hpp"

namespace halox::app {

/// Reads the run file and prepares the GPU before MPI_Init, then starts the job and calls `work` with the
/// leader's reading of the file. Returns the exit status.
int with_settings(const RunFile& file, const FileReader& read, detail::TrialScope scope,
                  const std::function<Status(const Job&, const Settings&, const Prepared&)>& work);

/// Owns what a Run refers to.
class Setup {
 public:
  /// Collective. Refuses a problem that is ill-posed or will not fit, before anything large is allocated.
  Setup(const Job& job, const Settings& settings, const Prepared& gpu);

  [[nodiscard]] const Run& run() const { return run_; }
  /// The model's choice.
  [[nodiscard]] const Strategy& strategy() const { return strategy_; }

 private:
  Resources resources_;
  Problem problem_;
  Strategy strategy_;
  Watchdog watchdog_;
  Run run_;
};

}  // namespace halox::app
