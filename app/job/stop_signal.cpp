#include "app/job/stop_signal.hpp"

#include <atomic>
#include <csignal>

#include "comm/platform/poller.hpp"

namespace halox::app {
namespace {

constexpr double seconds_per_vote = 0.02;

std::atomic<bool> signalled = false;

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGTERM}) sigaction(signal, &action, nullptr);
}

StopAgreement::~StopAgreement() {
  if (request_ != MPI_REQUEST_NULL) static_cast<void>(ballot_.release());  // NOLINT(bugprone-unused-return-value)
  std::signal(SIGTERM, SIG_DFL);
}

void StopAgreement::finish() {
  const Watchdog::Watch watch(watchdog_, Watchdog::Call::reduction);
  const detail::Poller without_end{std::numeric_limits<double>::infinity(), /*yield=*/true};
  static_cast<void>(without_end.wait_until([&] {
    int counted = 0;
    detail::check(MPI_Test(&request_, &counted, MPI_STATUS_IGNORE), "MPI_Test");
    return counted != 0;
  }));
}

bool StopAgreement::vote() {
  finish();
  const auto [stop, seconds_per_call] = *ballot_;
  if (stop > 0) return true;

  *ballot_ = {signalled ? 1.0 : 0.0, since_vote_.lap() / static_cast<double>(calls_)};
  detail::check(MPI_Iallreduce(MPI_IN_PLACE, ballot_->data(), 2, MPI_DOUBLE, MPI_MAX, job_.world(), &request_),
                "MPI_Iallreduce");
  // All ranks must vote in the same call, so the pace comes from the agreed time, not from this rank's clock.
  if (seconds_per_call > 0) {
    calls_per_vote_ = std::min(static_cast<Index>(seconds_per_vote / seconds_per_call) + 1, 2 * calls_per_vote_);
  }
  calls_ = 0;
  return false;
}

}  // namespace halox::app
