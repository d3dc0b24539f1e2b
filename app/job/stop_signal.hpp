// SIGUSR1 or SIGTERM at any rank stops all ranks at the same step.
#pragma once

#include "app/job/job.hpp"
#include "app/job/watchdog.hpp"
#include "kernels/runtime/stopwatch.hpp"

namespace halox::app {

/// From now on, those two signals only raise a flag. MPI_Init may replace the handlers, so call it before and after.
void catch_stop_signals();

/// Spreads the flag without holding the ranks together: each Iallreduce is looked at only when the next is due.
class StopAgreement {
 public:
  StopAgreement(const Job& job, Watchdog& watchdog) : job_(job), watchdog_(watchdog) {}
  StopAgreement(const StopAgreement&) = delete;
  StopAgreement& operator=(const StopAgreement&) = delete;
  /// Lets SIGTERM end the process again.
  ~StopAgreement();

  /// Call after every exchange. Turns true on all ranks in the same call.
  bool stop_is_agreed() { return ++calls_ >= calls_per_vote_ && vote(); }

  /// Completes the vote that is under way. Collective.
  void finish();

 private:
  bool vote();

  const Job& job_;
  Watchdog& watchdog_;
  Index calls_ = 0;
  Index calls_per_vote_ = 1;
  kernels::Stopwatch since_vote_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  /// The flag, and the seconds a call. On the heap, so that it can be left to MPI if an error ends the job.
  std::unique_ptr<std::array<double, 2>> ballot_ = std::make_unique<std::array<double, 2>>();
};

}  // namespace halox::app
