// Ends a rank that is stuck inside a blocking call, where no deadline of the library's can reach it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <string>
#include <thread>

#include "halox/box.hpp"

namespace halox::app {

/// Its thread makes no MPI call. It counts only while a Watch lives, so computing and output have no deadline.
class Watchdog {
 public:
  enum class Call { exchange, reduction, first_device_transfer };

  Watchdog(int rank, double timeout);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  class [[nodiscard]] Watch {
   public:
    Watch(Watchdog& watchdog, Call call) : watchdog_(watchdog) {
      watchdog_.call_.store(call, std::memory_order_relaxed);
      watchdog_.tick();
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { watchdog_.tick(); }

   private:
    Watchdog& watchdog_;
  };

  void set_step(Index step) { step_.store(step, std::memory_order_relaxed); }

  /// "... at step 12; ..." with what to do about it.
  [[nodiscard]] std::string explain_timeout(const std::string& who_waited) const;

 private:
  void tick() { ticks_.store(ticks_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }
  void keep_watch();

  int rank_;
  double timeout_;
  std::atomic<unsigned> ticks_ = 0;  ///< Odd inside a Watch.
  std::atomic<Call> call_ = Call::exchange;
  std::atomic<Index> step_ = 0;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool ending_ = false;
  std::thread thread_;
};

/// While it lives, a crash or a hang ends the job with a message that blames the first transfer of device memory.
class FirstTransferGuard {
 public:
  explicit FirstTransferGuard(Watchdog& watchdog);
  FirstTransferGuard(const FirstTransferGuard&) = delete;
  FirstTransferGuard& operator=(const FirstTransferGuard&) = delete;
  ~FirstTransferGuard();

 private:
  Watchdog::Watch watch_;
  std::array<struct sigaction, 4> earlier_{};
};

}  // namespace halox::app
