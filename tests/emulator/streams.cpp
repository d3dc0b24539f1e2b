// Streams are queues. Running work as late as possible shows a missing wait; running it at once shows work that
// was enqueued too early.
#include "tests/emulator/streams.hpp"

#include <chrono>
#include <cstdio>
#include <deque>
#include <memory>
#include <set>

#include "tests/emulator/settings.hpp"

namespace {

using Clock = std::chrono::steady_clock;

struct Queue {
  std::deque<std::function<void()>> waiting;
  std::size_t finished = 0;

  [[nodiscard]] std::size_t given() const { return finished + waiting.size(); }

  void run_until(std::size_t count) {
    while (finished < count) {
      waiting.front()();
      waiting.pop_front();
      ++finished;
    }
  }
};

bool eager() {
  static const std::string schedule = emulator::setting("HALOX_EMULATED_STREAMS", "deferred");
  if (schedule != "eager" && schedule != "deferred") {
    std::fputs("HALOX_EMULATED_STREAMS must be deferred or eager\n", stderr);
    std::exit(2);
  }
  return schedule == "eager";
}

}  // namespace

struct CUstream_st {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

/// A place in a queue. Recording an event again does not move the waits that were made on it before.
struct CUevent_st {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  std::size_t place = 0;
  std::shared_ptr<Clock::time_point> time{};
  bool timed = true;
  int polls = 0;

  void reach() const { queue->run_until(place); }
  [[nodiscard]] bool reached() const { return queue->finished >= place; }
};

namespace {

CUstream_st& default_stream = *new CUstream_st;
std::set<cudaStream_t>& streams = *new std::set<cudaStream_t>{&default_stream};

const std::shared_ptr<Queue>& queue_of(cudaStream_t stream) {
  return (stream != nullptr ? *stream : default_stream).queue;
}

}  // namespace

void emulator::enqueue(cudaStream_t stream, std::function<void()> work) {
  queue_of(stream)->waiting.push_back(std::move(work));
  if (eager()) cudaStreamSynchronize(stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -1;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  if (flags != cudaStreamNonBlocking) return cudaErrorInvalidValue;  // The ties to the default stream are not modelled.
  *stream = *streams.insert(new CUstream_st).first;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  cudaStreamSynchronize(stream);
  streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  queue_of(stream)->run_until(queue_of(stream)->given());
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  for (cudaStream_t stream : streams) cudaStreamSynchronize(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  emulator::enqueue(stream, [as_it_stands = *event] { as_it_stands.reach(); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new CUevent_st{.timed = (flags & cudaEventDisableTiming) == 0};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {queue_of(stream), queue_of(stream)->given() + 1, std::make_shared<Clock::time_point>(), event->timed};
  emulator::enqueue(stream, [time = event->time] { *time = Clock::now(); });
  return cudaSuccess;
}

// Polling is a way of waiting, so the third poll succeeds.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  if (++event->polls >= 3) event->reach();
  return event->reached() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  event->reach();
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t begin, cudaEvent_t end) {
  if (!begin->timed || !end->timed || !begin->time || !end->time) return cudaErrorInvalidValue;
  if (!begin->reached() || !end->reached()) return cudaErrorNotReady;
  *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *begin->time).count();
  return cudaSuccess;
}
