// The stream that exchanges run in one after another, and what keeps graphs, which do not run in it, in that order too.
#pragma once

#include <set>

#include "comm/methods/registry.hpp"
#include "comm/methods/stream_method.hpp"

namespace halox::detail {

class StreamOrder {
 public:
  /// Collective. A new one; or, for a method that takes turns, the one of the current GPU, with no work left in it.
  static std::shared_ptr<StreamOrder> of(const MethodInfo& method, const MethodSetup& setup);

  explicit StreamOrder(kernels::Device& device) : queue_(device.make_queue(0)) {}

  [[nodiscard]] kernels::Queue& queue() { return *queue_; }

  /// The backlogs tell when the exchanges in this order have finished.
  void add(Backlog& backlog) { backlogs_.insert(&backlog); }
  void remove(Backlog& backlog) { backlogs_.erase(&backlog); }

  // `stream` is the caller's.
  void before_exchange(Stream stream) { follow_last_use({stream, false}); }
  void before_graph(Stream stream);

 private:
  struct Use {
    Stream stream{};
    bool by_graph = false;
  };

  void follow_last_use(const Use& next);
  void finish();

  std::unique_ptr<kernels::Queue> queue_;
  std::set<Backlog*> backlogs_;
  Use last_use_;
};

}  // namespace halox::detail
