#include "tests/emulator/runtime/streams.hpp"

#include <list>
#include <map>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/settings.hpp"

struct CUstream_st {
  std::shared_ptr<emulator::Queue> queue;
  bool destroyed = false;
};

namespace emulator {
namespace {

constexpr int polls_that_make_a_wait = 2;
constexpr int polls_until_success = 3;

int polls_in_vain = 0;  // Since the host last enqueued or waited.

/// A destroyed stream stays until its work is done.
std::list<CUstream_st>& streams() {
  static auto& all = *new std::list<CUstream_st>;
  return all;
}

const std::shared_ptr<Queue>& default_queue(int gpu) {
  static auto& by_gpu = *new std::map<int, std::shared_ptr<Queue>>;
  if (!by_gpu.contains(gpu)) by_gpu[gpu] = std::make_shared<Queue>(Queue{gpu});
  return by_gpu.at(gpu);
}

/// The default stream and the blocking streams of a GPU wait for each other's earlier work.
void add_implicit_waits(const std::shared_ptr<Queue>& queue) {
  const auto follow = [&](const std::shared_ptr<Queue>& other) {
    if (!other->waiting.empty()) queue->waiting.emplace_back([mark = Mark::at_end_of(other)] { mark.reach(); });
  };
  if (queue->blocking) follow(default_queue(queue->gpu));
  if (queue != default_queue(queue->gpu)) return;
  for (const CUstream_st& stream : streams()) {
    if (stream.queue->blocking && stream.queue->gpu == queue->gpu) follow(stream.queue);
  }
}

/// Blocking after a run of polls is the same wait.
void count_blocking_wait() {
  if (polls_in_vain < polls_that_make_a_wait) ++counts().host_waits;
  polls_in_vain = 0;
}

Mark end_of_stream(const std::shared_ptr<Queue>& queue) {
  if (queue == default_queue(queue->gpu)) add_implicit_waits(queue);
  return Mark::at_end_of(queue);
}

}  // namespace

void Mark::reach() const {
  while (!reached()) {
    if (sticky_error() == cudaSuccess) queue->waiting.front()();
    queue->waiting.pop_front();
    ++queue->finished;
  }
}

std::shared_ptr<Queue> queue_of(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return default_queue(current_gpu());
  if (stream == cudaStreamPerThread) stop("not implemented: cudaStreamPerThread");
  for (const CUstream_st& each : streams()) {
    if (&each == stream && !each.destroyed) return each.queue;
  }
  return nullptr;
}

void enqueue(const std::shared_ptr<Queue>& queue, std::function<void()> work) {
  ++counts().calls;
  polls_in_vain = 0;
  add_implicit_waits(queue);
  queue->waiting.push_back(std::move(work));
  if (choice_setting("HALOX_EMULATED_STREAMS", {"deferred", "eager"}) == "eager") Mark::at_end_of(queue).reach();
}

cudaError_t wait_for(const Mark& mark) {
  count_blocking_wait();
  mark.reach();
  return sticky_error();
}

cudaError_t wait_for_gpu(int gpu) {
  for (const CUstream_st& stream : streams()) {
    if (stream.queue->gpu == gpu) Mark::at_end_of(stream.queue).reach();
  }
  return wait_for(Mark::at_end_of(default_queue(gpu)));
}

// Polling is a way of waiting, so it must succeed in the end.
cudaError_t poll(const Mark& mark) {
  if (!mark.reached()) {
    if (++polls_in_vain == polls_that_make_a_wait) ++counts().host_waits;
    if (polls_in_vain < polls_until_success) return cudaErrorNotReady;
    polls_in_vain = 0;
    mark.reach();
  }
  return sticky_error();
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -1;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return on_current_gpu([&] {
    if (flags != cudaStreamDefault && flags != cudaStreamNonBlocking) return cudaErrorInvalidValue;
    streams().remove_if([](const CUstream_st& each) { return each.destroyed && each.queue->waiting.empty(); });
    streams().push_back({std::make_shared<Queue>(Queue{current_gpu(), flags == cudaStreamDefault})});
    *stream = &streams().back();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return on_current_gpu([&] {
    if (!queue_of(stream) || queue_of(stream) == queue_of(nullptr)) return cudaErrorInvalidResourceHandle;
    stream->destroyed = true;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  ++counts().calls;
  return on_current_gpu(
      [&] { return queue_of(stream) ? wait_for(end_of_stream(queue_of(stream))) : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return on_current_gpu(
      [&] { return queue_of(stream) ? poll(end_of_stream(queue_of(stream))) : cudaErrorInvalidResourceHandle; });
}

cudaError_t cudaDeviceSynchronize() {
  ++counts().calls;
  return on_current_gpu([] { return wait_for_gpu(current_gpu()); });
}
