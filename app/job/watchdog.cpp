#include "app/job/watchdog.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "app/failure.hpp"
#include "app/job/last_words.hpp"

namespace halox::app {
namespace {

constexpr std::chrono::duration<double> interval(0.1);
constexpr double grace_seconds = 1.5;  // The library's own deadline goes first, since it can name the neighbour.
constexpr double first_transfer_seconds = 40;
constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGABRT, SIGILL};

[[noreturn]] void die(const char* message) {
  say_last_words(message);
  _exit(static_cast<int>(Status::failed));
}

void on_fatal_signal(int /*signal*/) {
  die("halox: error: MPI crashed in its first transfer of device memory, so it is not CUDA-aware on this path. Run "
      "with --set exchange.buffers=host; `halox doctor` shows what works.\n");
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
                     who_waited, step_.load() + 1);
}

// Counts its own wake-ups rather than the clock, so that a job that is suspended as a whole is not blamed.
void Watchdog::keep_watch() {
  std::unique_lock lock(mutex_);
  unsigned seen = 0;
  double stuck_for = 0;
  while (!wake_.wait_for(lock, interval, [&] { return ending_; })) {
    const unsigned ticks = ticks_.load(std::memory_order_acquire);
    stuck_for = ticks % 2 == 1 && ticks == seen ? stuck_for + interval.count() : 0;
    seen = ticks;

    const Call call = call_.load();
    if (call == Call::first_device_transfer && stuck_for > std::min(timeout_, first_transfer_seconds) + grace_seconds) {
      die("halox: error: MPI hung in its first transfer of device memory, so it is not CUDA-aware on this path. Run "
          "with --set exchange.buffers=host; `halox doctor` shows what works.\n");
    }
    if (stuck_for > timeout_ + grace_seconds) {
      const std::string who_waited =
          fmt::format("rank {} waited {} s for other ranks inside {}", rank_, timeout_,
                      call == Call::reduction ? "a reduction" : "a blocking call of the exchange");
      die(("halox: error: " + explain_timeout(who_waited) + "\n").c_str());
    }
  }
}

FirstTransferGuard::FirstTransferGuard(Watchdog& watchdog) : watch_(watchdog, Watchdog::Call::first_device_transfer) {
  struct sigaction ours{};
  ours.sa_handler = on_fatal_signal;
  for (std::size_t n = 0; n < fatal_signals.size(); ++n) sigaction(fatal_signals[n], &ours, &earlier_[n]);
}

FirstTransferGuard::~FirstTransferGuard() {
  for (std::size_t n = 0; n < fatal_signals.size(); ++n) sigaction(fatal_signals[n], &earlier_[n], nullptr);
}

}  // namespace halox::app
