#include "app/job/watchdog.hpp"

#include <fmt/format.h>

#include "app/job/crash_handler.hpp"
#include "comm/platform/machine.hpp"

namespace halox::app {
namespace {

constexpr std::chrono::duration<double> interval(0.1);
constexpr double grace_seconds = 1.5;  // The library's own deadline goes first, since it can name the neighbour.
constexpr double first_transfer_seconds = 40;
constexpr double more_seconds_for_set_up = 60;

const char* place_of(Watchdog::Call call) {
  if (call == Watchdog::Call::making_an_exchange) return "while it made an exchange";
  if (call == Watchdog::Call::measuring) return "between two measurements";
  if (call == Watchdog::Call::tuning) return "while it tried another exchange";
  return call == Watchdog::Call::reduction ? "inside a reduction" : "inside a blocking call of the exchange";
}

}  // namespace

Watchdog::Watchdog(int rank, double timeout) : rank_(rank), timeout_(timeout), thread_([this] { keep_watch(); }) {}

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

std::string Watchdog::explain_timeout(const std::string& who_waited) const {
  return fmt::format("{} at step {}; a rank has died or stopped, or is slow enough to need a larger exchange.timeout",
                     who_waited, step());
}

// Counts its own wake-ups rather than the clock, so that a job that is suspended as a whole is not blamed.
void Watchdog::keep_watch() {
  std::unique_lock lock(mutex_);
  unsigned seen = 0;
  double stuck_for = 0;
  while (!wake_.wait_for(lock, interval, [&] { return ending_; })) {
    const unsigned changes = changes_.load(std::memory_order_acquire);
    const Call call = call_.load();
    stuck_for = call != Call::none && changes == seen ? stuck_for + interval.count() : 0;
    seen = changes;

    if (call == Call::first_device_transfer && stuck_for > std::min(timeout_, first_transfer_seconds) + grace_seconds) {
      exit_with_crash_message(blame_first_device_transfer("hung").c_str());
    }
    const double deadline =
        timeout_ + (call == Call::making_an_exchange || call == Call::measuring ? more_seconds_for_set_up : 0);
    if (stuck_for > deadline + grace_seconds) {
      const std::string who_waited =
          fmt::format("rank {} waited {} s for other ranks {}", rank_, deadline, place_of(call));
      exit_with_crash_message(("halox: error: " + explain_timeout(who_waited) + "\n").c_str());
    }
  }
}

std::string blame_first_device_transfer(const std::string& fate) {
  // A crash is this rank's own. A rank that hangs may only be waiting for the one at fault.
  const std::string place = fate == "crashed" ? " on " + detail::host_name() : "";
  return "halox: error: MPI " + fate + " in its first transfer of device memory" + place +
         ", so it is not CUDA-aware on this path. Run with --set "
         "exchange.buffers=host; `halox doctor` shows what works.\n";
}

}  // namespace halox::app
