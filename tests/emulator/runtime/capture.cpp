#include "tests/emulator/runtime/capture.hpp"

#include <algorithm>
#include <utility>

#include "tests/emulator/stop.hpp"

namespace emulator {
namespace {

std::shared_ptr<Capture>& the_capture() {
  static auto& capture = *new std::shared_ptr<Capture>;
  return capture;
}

}  // namespace

Capture* Capture::in_progress() { return the_capture().get(); }

cudaError_t Capture::begin(const Queue& origin) {
  if (the_capture() && the_capture()->includes(origin)) return cudaErrorIllegalState;
  if (the_capture()) stop("not implemented: two captures at once");
  the_capture() = std::make_shared<Capture>();
  the_capture()->origin_ = &origin;
  the_capture()->ends_[&origin] = {};
  return cudaSuccess;
}

cudaError_t Capture::end(const Queue& origin, std::vector<GraphNode>& nodes) {
  if (!the_capture() || !the_capture()->includes(origin)) return cudaErrorIllegalState;
  if (the_capture()->origin_ != &origin) return the_capture()->fail(cudaErrorStreamCaptureUnmatched);
  const std::shared_ptr<Capture> capture = std::exchange(the_capture(), nullptr);
  if (capture->has_failed_) return cudaErrorStreamCaptureInvalidated;
  if (!capture->is_joined()) return cudaErrorStreamCaptureUnjoined;
  nodes = std::move(capture->nodes_);
  return cudaSuccess;
}

bool Capture::includes_blocking_queue() const {
  return std::ranges::any_of(ends_, [](const auto& end) { return end.first->blocking; });
}

cudaError_t Capture::add(const Queue& queue, Work work) {
  if (has_failed_) return cudaErrorStreamCaptureInvalidated;
  nodes_.push_back({std::move(work), std::exchange(ends_.at(&queue), {nodes_.size()})});
  return cudaSuccess;
}

Capture::Place Capture::end_of(const Queue& queue) const { return {the_capture(), ends_.at(&queue)}; }

cudaError_t Capture::fail(cudaError_t error) {
  has_failed_ = true;
  return error;
}

bool Capture::is_joined() const {
  std::set<std::size_t> awaited = ends_.at(origin_);
  for (const GraphNode& node : nodes_) awaited.insert(node.after.begin(), node.after.end());
  return awaited.size() == nodes_.size();
}

}  // namespace emulator
