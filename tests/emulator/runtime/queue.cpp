#include "tests/emulator/runtime/queue.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <tuple>

#include "tests/emulator/runtime/errors.hpp"

namespace emulator {
namespace {

using std::chrono::steady_clock;

/// Long enough for a missing wait to show first.
constexpr std::chrono::milliseconds patience(10);
constexpr std::chrono::microseconds nap(50);

steady_clock::time_point last_asked_work;

std::vector<std::shared_ptr<Queue>>& all_queues() {
  static auto& all = *new std::vector<std::shared_ptr<Queue>>;
  return all;
}

void run_all_if_stalled() {
  const steady_clock::time_point stalled_since = last_asked_work;
  if (steady_clock::now() - stalled_since < patience) return;
  for (const std::shared_ptr<Queue>& queue : busy_queues()) std::ignore = Mark::at_end_of(queue).approach();
  last_asked_work = stalled_since;
}

}  // namespace

std::shared_ptr<Queue> make_queue(int gpu, bool blocking) {
  std::erase_if(all_queues(), [](const auto& queue) { return queue.use_count() == 1 && queue->waiting.empty(); });
  static int made = 0;
  return all_queues().emplace_back(std::make_shared<Queue>(Queue{gpu, blocking, ++made}));
}

std::vector<std::shared_ptr<Queue>> busy_queues() {
  std::vector<std::shared_ptr<Queue>> busy;
  std::ranges::copy_if(all_queues(), std::back_inserter(busy),
                       [](const auto& queue) { return !queue->waiting.empty(); });
  return busy;
}

bool Mark::approach() const {
  while (!reached()) {
    if (sticky_error() == cudaSuccess && !queue->waiting.front()()) return false;
    queue->waiting.pop_front();
    ++queue->finished;
    last_asked_work = steady_clock::now();
  }
  return true;
}

void Mark::reach() const {
  while (!approach()) give_way();
}

void give_way() {
  run_all_if_stalled();
  std::this_thread::sleep_for(nap);
}

std::shared_ptr<void> run_unattended() {
  static auto& wanted = *new std::weak_ptr<void>;
  if (!wanted.expired()) return wanted.lock();
  const std::shared_ptr<void> token = std::make_shared<int>();
  wanted = token;
  last_asked_work = steady_clock::now();
  std::thread([still_wanted = wanted] {
    while (true) {
      std::this_thread::sleep_for(patience / 5);
      const std::scoped_lock lock(gpu_mutex());
      if (still_wanted.expired()) return;
      run_all_if_stalled();
    }
  }).detach();
  return wanted.lock();
}

std::recursive_mutex& gpu_mutex() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

}  // namespace emulator
