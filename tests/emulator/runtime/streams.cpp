#include "tests/emulator/runtime/streams.hpp"

#include <list>
#include <map>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/runtime/capture.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/settings.hpp"

struct CUstream_st {
  std::shared_ptr<emulator::Queue> queue;  ///< Null once it is destroyed.
};

namespace emulator {
namespace {

constexpr int polls_that_make_a_wait = 2;
constexpr int polls_until_success = 3;

int polls_in_vain = 0;  // Since the host last enqueued or waited.

std::list<CUstream_st>& streams() {
  static auto& all = *new std::list<CUstream_st>;
  return all;
}

const std::shared_ptr<Queue>& default_queue(int gpu) {
  static auto& by_gpu = *new std::map<int, std::shared_ptr<Queue>>;
  if (!by_gpu.contains(gpu)) by_gpu[gpu] = make_queue(gpu, false);
  return by_gpu.at(gpu);
}

/// The default stream and the blocking streams of a GPU wait for each other's earlier work.
void add_implicit_waits(const std::shared_ptr<Queue>& queue) {
  const auto follow = [&](const std::shared_ptr<Queue>& other) {
    if (other->waiting.empty()) return;
    queue->waiting.emplace_back([mark = Mark::at_end_of(other)] { return mark.approach(); });
  };
  if (queue->blocking) follow(default_queue(queue->gpu));
  if (queue != default_queue(queue->gpu)) return;
  for (const std::shared_ptr<Queue>& other : busy_queues()) {
    if (other->blocking && other->gpu == queue->gpu) follow(other);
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

std::shared_ptr<Queue> queue_of(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return default_queue(current_gpu());
  if (stream == cudaStreamPerThread) stop("not implemented: cudaStreamPerThread");
  for (const CUstream_st& each : streams()) {
    if (&each == stream) return each.queue;
  }
  return nullptr;
}

bool schedule_is_eager() { return choice_setting("HALOX_EMULATED_STREAMS", {"deferred", "eager"}) == "eager"; }

cudaError_t enqueue(const std::shared_ptr<Queue>& queue, Work work) {
  ++counts().calls;
  polls_in_vain = 0;
  if (Capture* const capture = Capture::in_progress()) {
    if (capture->includes(*queue)) return capture->add(*queue, std::move(work));
    if (queue == default_queue(queue->gpu) && capture->includes_blocking_queue()) {
      return capture->fail(cudaErrorStreamCaptureImplicit);
    }
  }
  add_implicit_waits(queue);
  queue->waiting.push_back(std::move(work));
  if (schedule_is_eager() && !InDriver::now()) {
    for (const std::shared_ptr<Queue>& each : busy_queues()) std::ignore = Mark::at_end_of(each).approach();
  }
  return cudaSuccess;
}

cudaError_t wait_for(const Mark& mark) {
  if (Capture::in_progress() != nullptr) return Capture::refuse_call();
  count_blocking_wait();
  trace("the host waits");
  mark.reach();
  return sticky_error();
}

cudaError_t wait_for_gpu(int gpu) {
  if (Capture::in_progress() != nullptr) return Capture::refuse_call();
  for (const std::shared_ptr<Queue>& queue : busy_queues()) {
    if (queue->gpu == gpu) Mark::at_end_of(queue).reach();
  }
  return wait_for({});
}

// Polling is a way of waiting, so it must succeed in the end.
cudaError_t poll(const Mark& mark) {
  if (Capture::in_progress() != nullptr) return Capture::refuse_call();
  if (!mark.reached()) {
    polls_in_vain = std::min(polls_in_vain + 1, polls_until_success);
    if (polls_in_vain == polls_that_make_a_wait) ++counts().host_waits;
    if (polls_in_vain < polls_until_success) return cudaErrorNotReady;
    if (!mark.approach()) {
      give_way();
      return cudaErrorNotReady;
    }
    polls_in_vain = 0;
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
    streams().remove_if([](const CUstream_st& each) { return !each.queue; });
    streams().push_back({make_queue(current_gpu(), flags == cudaStreamDefault)});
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
    stream->queue = nullptr;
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
