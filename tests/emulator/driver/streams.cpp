// Streams and events. A handle of the driver's is one of the runtime's, and their flags have the same values.
#include "tests/emulator/runtime/streams.hpp"

#include "tests/emulator/driver/call.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

/// A stream or an event brings its own context, so none need be current, and the call makes none current.
template <class Call>
CUresult with_handle(const char* name, Call call) {
  return counted(name, [&] {
    const std::optional<int> before = current_context();
    const cudaError_t status = call();
    current_context() = before;
    return status;
  });
}

/// The default stream is that of the current context.
template <class Call>
CUresult with_stream(const char* name, CUstream stream, Call call) {
  return stream == nullptr ? in_context(name, call) : with_handle(name, call);
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return in_context(__func__, [&] { return cudaStreamCreateWithFlags(stream, flags); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return with_stream(__func__, stream, [&] { return cudaStreamDestroy(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return with_stream(__func__, stream, [&] { return cudaStreamSynchronize(stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return with_stream(__func__, stream, [&] { return cudaStreamWaitEvent(stream, event, flags); });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  return with_stream(__func__, stream, [&] {
    if (flags != 0) return cudaErrorInvalidValue;
    if (!queue_of(stream)) return cudaErrorInvalidResourceHandle;
    return enqueue(queue_of(stream), at_once([=] { callback(stream, CUDA_SUCCESS, data); }));
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context(__func__, [&] {
    if ((flags & CU_EVENT_INTERPROCESS) != 0 && (flags & CU_EVENT_DISABLE_TIMING) == 0) return cudaErrorInvalidValue;
    return cudaEventCreateWithFlags(event, flags & ~unsigned{CU_EVENT_INTERPROCESS});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return with_handle(__func__, [&] { return cudaEventDestroy(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return with_stream(__func__, stream, [&] { return cudaEventRecord(event, stream); });
}

CUresult cuEventQuery(CUevent event) {
  return with_handle(__func__, [&] { return cudaEventQuery(event); });
}

CUresult cuEventSynchronize(CUevent event) {
  return with_handle(__func__, [&] { return cudaEventSynchronize(event); });
}
