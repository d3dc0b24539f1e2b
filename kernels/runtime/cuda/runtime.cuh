// Checked calls and owning handles for the CUDA runtime.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <string>
#include <type_traits>

#include "halox/error.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

inline const char* hint_for(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) return "; use fewer cells or more GPUs, or free this one";
  if (status == cudaErrorDevicesUnavailable) return "; a GPU in exclusive mode takes one rank, unless MPS is running";
  return "";
}

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, or the next launch would be blamed too.
  throw DeviceError(std::string(call) + " failed: " + cudaGetErrorString(status) + hint_for(status));
}

struct DestroyStream {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
};
struct DestroyEvent {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};
using OwnedStream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, DestroyStream>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, DestroyEvent>;

enum class Priority { normal, high };

inline OwnedStream make_stream(Priority priority) {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "cudaDeviceGetStreamPriorityRange");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority == Priority::high ? greatest : least),
        "cudaStreamCreateWithPriority");
  return OwnedStream(stream);
}

inline Event make_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreateWithFlags");
  return Event(event);
}

inline void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "cudaEventRecord");
}

/// Later work in `second` waits for what `first` holds now. A wait takes the event as it stands at the call, so one
/// `link` can serve them all.
inline void order(cudaStream_t first, cudaStream_t second, const Event& link) {
  record(link, first);
  check(cudaStreamWaitEvent(second, link.get(), 0), "cudaStreamWaitEvent");
}

inline int attribute_of_current_gpu(cudaDeviceAttr attribute) {
  int gpu = 0;
  int value = 0;
  check(cudaGetDevice(&gpu), "cudaGetDevice");
  check(cudaDeviceGetAttribute(&value, attribute, gpu), "cudaDeviceGetAttribute");
  return value;
}

inline bool has_happened(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
  return status == cudaSuccess;
}

inline void synchronize(cudaStream_t stream) { check(cudaStreamSynchronize(stream), "cudaStreamSynchronize"); }

/// Plain cudaMalloc: MPI libraries cannot share pooled or managed memory between processes as well, or at all.
inline Buffer allocate_uninitialized(Index bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, std::max<Index>(bytes, 1));
  if (status != cudaSuccess) check(status, ("cudaMalloc of " + size_text(bytes)).c_str());
  return {static_cast<std::byte*>(memory), [](std::byte* owned) { cudaFree(owned); }};
}

/// A copy to or from any other host memory makes the host wait.
inline Buffer allocate_pinned(Index bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, std::max<Index>(bytes, 1)), "cudaMallocHost");
  return {static_cast<std::byte*>(memory), [](std::byte* owned) { cudaFreeHost(owned); }};
}

/// CUDA refuses a copy that crosses the edge of pinned memory, and MPI may have pinned any part of a host buffer. So a
/// refused copy is halved until its parts lie on either side. A bad address still fails, at its first byte.
inline void copy_async(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  const cudaError_t status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
  if (status != cudaErrorInvalidValue || bytes <= 1) return check(status, "cudaMemcpyAsync");
  cudaGetLastError();
  const std::size_t half = bytes / 2;
  copy_async(to, from, half, stream);
  copy_async(static_cast<std::byte*>(to) + half, static_cast<const std::byte*>(from) + half, bytes - half, stream);
}

/// A copy of `items` in device memory, complete on return.
template <class Item>
Buffer to_device(const std::vector<Item>& items, cudaStream_t stream) {
  const std::size_t bytes = items.size() * sizeof(Item);
  if (bytes == 0) return {};
  Buffer buffer = allocate_uninitialized(bytes);
  copy_async(buffer.get(), items.data(), bytes, stream);
  synchronize(stream);
  return buffer;
}

/// Blocks are numbered along x alone, since a grid's y and z end at 65,535.
template <class Arguments>
void launch(void (*kernel)(Arguments), Index blocks, dim3 threads, cudaStream_t stream, const Arguments& arguments,
            std::size_t shared_bytes = 0) {
  cudaLaunchConfig_t config{};
  config.dynamicSmemBytes = shared_bytes;
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = threads;
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments), "a kernel launch");
}

// In copy_list.cu.
std::unique_ptr<CopyList> make_cuda_copy_list(const std::vector<BoxCopy>& copies, cudaStream_t stream);
std::unique_ptr<CopyList> make_cuda_sum_list(const std::vector<BoxCopy>& sums, Field::Number number,
                                             cudaStream_t stream);

}  // namespace halox::kernels
