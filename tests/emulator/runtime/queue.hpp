// A stream's work, which runs only when something asks for it. Some work waits for another process.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace emulator {

/// Does what it can without blocking, and returns whether it is done. A copy that has not been called starts afresh.
using Work = std::function<bool()>;

/// Work that waits for nothing.
template <class Action>
Work at_once(Action action) {
  return [action = std::move(action)] {
    action();
    return true;
  };
}

struct Queue {
  int gpu = 0;
  bool blocking = false;  ///< Takes turns with its GPU's default stream.
  int number = 0;         ///< For the trace.
  std::deque<Work> waiting{};
  std::size_t finished = 0;
};

/// The queue lasts until its work is done.
std::shared_ptr<Queue> make_queue(int gpu, bool blocking);
/// Those that have work.
std::vector<std::shared_ptr<Queue>> busy_queues();

/// A place in a queue. By default, one that has been reached.
struct Mark {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::size_t place = 0;

  static Mark at_end_of(const std::shared_ptr<Queue>& queue) {
    return {queue, queue->finished + queue->waiting.size()};
  }

  [[nodiscard]] bool reached() const { return queue->finished >= place; }
  /// Runs the work before it as far as it can, and returns reached(). After a sticky error, work is dropped.
  [[nodiscard]] bool approach() const;
  void reach() const;
};

/// For a host that finds its work held up: lets other processes run, and in the end this one's other queues.
void give_way();

/// Another process may be waiting for this one's queues while its host is in MPI. So as long as a copy of what this
/// returns is kept, a thread runs them whenever the host has left them alone for a while.
std::shared_ptr<void> run_unattended();

/// Held by every call, and by that thread.
std::recursive_mutex& gpu_mutex();

}  // namespace emulator
