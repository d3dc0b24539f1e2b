#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/runtime/graph.hpp"

namespace halox::kernels {
namespace {

using Recording = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

Recording record_graph(cudaStream_t stream, const std::function<void()>& enqueue) {
  // Other threads, such as an MPI library's, stay free to make any call.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
  cudaGraph_t graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  return {graph, cudaGraphDestroy};
}

}  // namespace

std::function<void()> capture(Stream stream, const std::function<void()>& enqueue) {
  auto* const handle = static_cast<cudaStream_t>(stream.handle);
  const Recording recording = record_graph(handle, enqueue);
  cudaGraphExec_t made = nullptr;
  // Packing keeps the priority of the stream that it was captured from.
  check(cudaGraphInstantiateWithFlags(&made, recording.get(), cudaGraphInstantiateFlagUseNodePriority),
        "cudaGraphInstantiate");
  const std::shared_ptr<CUgraphExec_st> graph(made, cudaGraphExecDestroy);
  return [graph, handle] { check(cudaGraphLaunch(graph.get(), handle), "cudaGraphLaunch"); };
}

bool is_capturing(Stream stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream.handle), &status), "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace halox::kernels
