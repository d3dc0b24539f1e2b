// An event is a place in a stream. Recording it again does not move the waits that were made on it before.
#include <chrono>
#include <optional>
#include <set>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/runtime/capture.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/streams.hpp"

using namespace emulator;
using Clock = std::chrono::steady_clock;

struct CUevent_st {
  int gpu = 0;
  bool timed = true;
  Mark mark{};
  std::shared_ptr<Clock::time_point> time{};  ///< Null until it is recorded.
  std::optional<Capture::Place> captured{};
};

namespace {

std::set<cudaEvent_t>& events() {
  static auto& all = *new std::set<cudaEvent_t>;
  return all;
}

template <class Call>
cudaError_t with_event(cudaEvent_t event, Call call) {
  return on_current_gpu([&] { return events().contains(event) ? call() : cudaErrorInvalidResourceHandle; });
}

/// An event that was last recorded in a capture marks no moment that the host could ask about.
template <class Call>
cudaError_t with_mark_of(cudaEvent_t event, Call call) {
  return with_event(event, [&] {
    if (!event->captured) return call(event->mark);
    const std::shared_ptr<Capture> capture = event->captured->capture.lock();
    return capture ? capture->fail(cudaErrorCapturedEvent) : cudaErrorCapturedEvent;
  });
}

cudaError_t follow_in_capture(const std::shared_ptr<Queue>& queue, const Capture::Place& place) {
  const std::shared_ptr<Capture> capture = place.capture.lock();
  if (!capture) return cudaErrorCapturedEvent;
  if (queue == queue_of(nullptr)) return capture->fail(cudaErrorStreamCaptureImplicit);
  capture->follow(*queue, place);
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return on_current_gpu([&] {
    if ((flags & ~unsigned{cudaEventDisableTiming | cudaEventBlockingSync}) != 0) return cudaErrorInvalidValue;
    *event = *events().insert(new CUevent_st{current_gpu(), (flags & cudaEventDisableTiming) == 0}).first;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return with_event(event, [&] {
    delete events().extract(event).value();
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return with_event(event, [&] {
    const std::shared_ptr<Queue> queue = queue_of(stream);
    if (!queue || queue->gpu != event->gpu) return cudaErrorInvalidResourceHandle;
    if (const Capture* const capture = Capture::in_progress(); capture != nullptr && capture->includes(*queue)) {
      event->captured = capture->end_of(*queue);
      event->time = nullptr;
      return cudaSuccess;
    }
    event->captured.reset();
    event->time = std::make_shared<Clock::time_point>();
    const cudaError_t status = enqueue(queue, at_once([time = event->time] { *time = Clock::now(); }));
    event->mark = Mark::at_end_of(queue);
    return status;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return with_event(event, [&] {
    const std::shared_ptr<Queue> queue = queue_of(stream);
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (flags != 0) return cudaErrorInvalidValue;
    if (event->captured) return follow_in_capture(queue, *event->captured);
    trace("follows stream " + std::to_string(event->mark.queue->number), queue_of(stream)->number);
    if (Capture* const capture = Capture::in_progress(); capture != nullptr && capture->includes(*queue)) {
      return capture->fail(cudaErrorStreamCaptureIsolation);
    }
    return enqueue(queue, [as_it_stands = event->mark] { return as_it_stands.approach(); });
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return with_mark_of(event, poll); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  ++counts().calls;
  return with_mark_of(event, wait_for);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t begin, cudaEvent_t end) {
  ++counts().calls;
  return with_event(begin, [&] {
    if (!events().contains(end) || begin->gpu != end->gpu) return cudaErrorInvalidResourceHandle;
    if (!begin->timed || !end->timed || !begin->time || !end->time) return cudaErrorInvalidResourceHandle;
    if (!begin->mark.reached() || !end->mark.reached()) return cudaErrorNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *begin->time).count();
    return cudaSuccess;
  });
}
