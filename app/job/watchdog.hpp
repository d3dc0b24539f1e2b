// Ends a rank that is stuck inside a blocking call, where no deadline of the library's can reach it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "app/job/job.hpp"
#include "halox/box.hpp"

namespace halox::app {

/// Its thread makes no MPI call. It counts only while a Watch lives, so computing and output have no deadline.
class Watchdog {
 public:
  enum class Call { none, measuring, making_an_exchange, exchange, reduction, tuning, first_device_transfer };

  Watchdog(int rank, double timeout);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// May be nested.
  class [[nodiscard]] Watch {
   public:
    Watch(Watchdog& watchdog, Call call) : watchdog_(watchdog), outer_(watchdog.enter(call)) {}
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch() { watchdog_.enter(outer_); }

   private:
    Watchdog& watchdog_;
    Call outer_;
  };

  /// The step that is being taken, counted from 1.
  void set_step(Index step) { step_.store(step, std::memory_order_relaxed); }
  [[nodiscard]] Index step() const { return step_.load(); }

  /// "... at step 12; ..." with what to do about it.
  [[nodiscard]] std::string explain_timeout(const std::string& who_waited) const;

 private:
  /// Returns the call before. Only one thread writes, so this needs none of the slow atomic instructions.
  Call enter(Call call) {
    const Call before = call_.load(std::memory_order_relaxed);
    const bool is_part_of_tuning = before == Call::tuning && call == Call::making_an_exchange;
    call_.store(is_part_of_tuning ? before : call, std::memory_order_relaxed);
    changes_.store(changes_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return before;
  }

  void keep_watch();

  int rank_;
  double timeout_;
  std::atomic<unsigned> changes_ = 0;
  std::atomic<Call> call_ = Call::none;
  std::atomic<Index> step_ = 1;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool ending_ = false;
  std::thread thread_;
};

/// The most seconds that any rank gives, by a reduction that has the run's deadline.
inline double slowest(const Job& job, Watchdog& watchdog, double seconds) {
  const Watchdog::Watch watch(watchdog, Watchdog::Call::reduction);
  return detail::max_over(job.world(), seconds);
}

/// The crash message for an MPI that "crashed" or "hung" there.
std::string blame_first_device_transfer(const std::string& fate);

}  // namespace halox::app
