// A graph's nodes run in any order that its edges allow: the last first under the deferred schedule, which shows a
// missing edge, and as they were captured under the eager one.
#include <algorithm>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/runtime/capture.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/streams.hpp"

using namespace emulator;

struct CUgraph_st {
  std::vector<GraphNode> nodes;
};

struct CUgraphExec_st {
  std::vector<GraphNode> nodes;
};

namespace {

class Replay {
 public:
  explicit Replay(std::vector<GraphNode> nodes) : nodes_(std::move(nodes)), done_(nodes_.size()) {}

  bool operator()() {
    while (sticky_error() == cudaSuccess && finish_a_node()) {
    }
    return std::ranges::count(done_, false) == 0;
  }

 private:
  bool finish_a_node() {
    const auto is_done = [&](std::size_t node) { return done_[node]; };
    for (std::size_t turn = 0; turn < nodes_.size(); ++turn) {
      const std::size_t node = in_captured_order_ ? turn : nodes_.size() - 1 - turn;
      if (done_[node] || !std::ranges::all_of(nodes_[node].after, is_done) || !nodes_[node].work()) continue;
      done_[node] = true;
      return true;
    }
    return false;
  }

  std::vector<GraphNode> nodes_;
  std::vector<bool> done_;
  bool in_captured_order_ = schedule_is_eager();
};

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return on_current_gpu([&] {
    if (!queue_of(stream)) return cudaErrorInvalidResourceHandle;
    return queue_of(stream) == queue_of(nullptr) ? cudaErrorStreamCaptureUnsupported
                                                 : Capture::begin(*queue_of(stream));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = nullptr;
  return on_current_gpu([&] {
    if (!queue_of(stream)) return cudaErrorInvalidResourceHandle;
    std::vector<GraphNode> nodes;
    const cudaError_t status = Capture::end(*queue_of(stream), nodes);
    if (status == cudaSuccess) *graph = new CUgraph_st{std::move(nodes)};
    return status;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return on_current_gpu([&] {
    if (!queue_of(stream)) return cudaErrorInvalidResourceHandle;
    const Capture* const capture = Capture::in_progress();
    *status = cudaStreamCaptureStatusNone;
    if (capture != nullptr && capture->includes(*queue_of(stream))) {
      *status = capture->has_failed() ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t graph, unsigned long long flags) {
  return on_current_gpu([&] {
    if (graph == nullptr || (flags != 0 && flags != cudaGraphInstantiateFlagUseNodePriority)) {
      return cudaErrorInvalidValue;
    }
    *made = new CUgraphExec_st{graph->nodes};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return on_current_gpu([&] {
    if (graph == nullptr) return cudaErrorInvalidValue;
    if (!queue_of(stream)) return cudaErrorInvalidResourceHandle;
    if (Capture::in_progress() != nullptr) return Capture::refuse_call();
    ++counts().launches;
    trace("graph");
    return enqueue(queue_of(stream), Replay(graph->nodes));
  });
}

// Launches that are under way go on.
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return sticky_error();
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
  delete graph;
  return sticky_error();
}
