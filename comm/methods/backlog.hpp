// The exchanges that the host has enqueued and the GPU has not finished. This is how they come to have a deadline.
#pragma once

#include "comm/methods/method.hpp"

namespace halox::detail {

/// If the GPU finishes none of them within the poller's time, its waits call `halt` and throw TimeoutError.
class Backlog {
 public:
  // How far the host may run ahead. Further on it would block in a launch, where there is no deadline.
  static constexpr std::size_t most_exchanges = 64;
  static constexpr std::size_t most_graphs = 256;

  /// A wait calls `while_waiting` again and again. That keeps MPI going, and may throw.
  Backlog(kernels::Device& device, int rank, std::vector<int> neighbors, const Poller& poller,
          std::function<void()> while_waiting, std::function<void()> halt);
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;
  ~Backlog();

  /// Waits for those of every exchange in this process.
  static void wait_for_every_one();

  /// Notes an exchange that ends with the work now in `stream`. Waits for the oldest if there are `most` already.
  void add(Stream stream, std::size_t most);
  void wait_for_all_but(std::size_t newest);

 private:
  bool has_finished(std::size_t exchange) { return markers_->reached(exchange % most_graphs); }
  /// Returns whether there were any.
  bool forget_finished();
  [[noreturn]] void give_up();

  int rank_;
  std::vector<int> neighbors_;
  Poller poller_;
  std::unique_ptr<kernels::Queue> markers_;
  std::function<void()> while_waiting_;
  std::function<void()> halt_;
  bool has_failed_ = false;
  std::size_t added_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace halox::detail
