// Stream capture: work is not run, but becomes the nodes of a graph, and events become its edges.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <set>

#include "tests/emulator/runtime/queue.hpp"

namespace emulator {

struct GraphNode {
  Work work;
  std::set<std::size_t> after;
};

/// One at a time. Its first error spoils it, but it goes on until its stream ends it.
class Capture {
 public:
  /// What an event holds that was recorded in a capture.
  struct Place {
    std::weak_ptr<Capture> capture;
    std::set<std::size_t> after;
  };

  static Capture* in_progress();
  static cudaError_t begin(const Queue& origin);
  static cudaError_t end(const Queue& origin, std::vector<GraphNode>& nodes);
  /// For a call that may wait for the GPU, which no capture allows.
  static cudaError_t refuse_call() { return in_progress()->fail(cudaErrorStreamCaptureUnsupported); }

  [[nodiscard]] bool includes(const Queue& queue) const { return ends_.contains(&queue); }
  [[nodiscard]] bool includes_blocking_queue() const;
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  cudaError_t add(const Queue& queue, Work work);
  [[nodiscard]] Place end_of(const Queue& queue) const;
  /// This is how other streams come to be included.
  void follow(const Queue& queue, const Place& place) { ends_[&queue].insert(place.after.begin(), place.after.end()); }
  cudaError_t fail(cudaError_t error);

 private:
  [[nodiscard]] bool is_joined() const;

  const Queue* origin_ = nullptr;
  std::vector<GraphNode> nodes_;
  std::map<const Queue*, std::set<std::size_t>> ends_;  ///< The nodes that each queue's next one comes after.
  bool has_failed_ = false;
};

}  // namespace emulator
