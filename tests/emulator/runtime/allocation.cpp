// Allocating, pinning, and asking where a pointer points.
#include "tests/emulator/runtime/allocation.hpp"

#include "tests/emulator/device_memory.hpp"
#include "tests/emulator/runtime/capture.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/ipc.hpp"
#include "tests/emulator/runtime/streams.hpp"
#include "tests/emulator/settings.hpp"

using namespace emulator;
using Kind = Allocation::Kind;

namespace {

bool starts_one(const void* address, Kind kind) {
  return allocations().contains(address) && allocations().at(address).kind == kind;
}

/// Freeing waits for the GPU.
cudaError_t free_memory(void* memory, Kind kind) {
  return on_current_gpu([&] {
    if (memory == nullptr) return cudaSuccess;
    if (!starts_one(memory, kind)) return cudaErrorInvalidValue;
    if (Capture::in_progress() != nullptr) return Capture::refuse_call();
    if (is_mapped_elsewhere(allocations().at(memory))) stop("cudaFree of memory that another process has mapped");
    const cudaError_t status = wait_for_gpu(kind == Kind::device ? allocations().at(memory).gpu : current_gpu());
    release(memory);
    return status;
  });
}

}  // namespace

cudaError_t emulator::allocate_on_gpu(void** memory, std::size_t bytes) {
  return on_current_gpu([&] {
    if (Capture::in_progress() != nullptr) return Capture::refuse_call();
    *memory = fault_strikes("malloc") ? nullptr : allocate_device_memory(current_gpu(), bytes);
    return *memory == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
  });
}

cudaError_t emulator::free_on_gpu(void* memory) { return free_memory(memory, Kind::device); }

Allocator& emulator::allocator() {
  static Allocator in_use{allocate_on_gpu, free_on_gpu};
  return in_use;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return on_current_gpu([&] {
    *total = total_bytes();
    *free = free_bytes(current_gpu());
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  *memory = nullptr;
  return on_current_gpu([&] { return bytes == 0 ? cudaSuccess : allocator().allocate(memory, bytes); });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return on_current_gpu([&] {
    if (Capture::in_progress() != nullptr) return Capture::refuse_call();
    *memory = bytes == 0 ? nullptr : allocate_pinned_memory(bytes);
    return *memory == nullptr && bytes > 0 ? cudaErrorMemoryAllocation : cudaSuccess;
  });
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return cudaHostAlloc(memory, bytes, 0); }

cudaError_t cudaFree(void* memory) {
  return on_current_gpu([&] { return memory == nullptr ? cudaSuccess : allocator().free(memory); });
}

cudaError_t cudaFreeHost(void* memory) { return free_memory(memory, Kind::pinned_by_cuda); }

cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned /*flags*/) {
  return on_current_gpu([&] {
    if (memory == nullptr || bytes == 0 || is_device(memory)) return cudaErrorInvalidValue;
    auto* const first = static_cast<std::byte*>(memory);
    const Allocation pinned{Kind::registered, first, bytes, first, current_gpu()};
    const auto next = allocations().lower_bound(memory);
    if (allocation_at(memory) != nullptr || (next != allocations().end() && pinned.holds(next->first, 1))) {
      return cudaErrorHostMemoryAlreadyRegistered;
    }
    if (fault_strikes("pin")) return cudaErrorMemoryAllocation;
    allocations()[memory] = pinned;
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* memory) {
  return on_current_gpu([&] {
    if (!starts_one(memory, Kind::registered)) return cudaErrorHostMemoryNotRegistered;
    release(memory);
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  return on_current_gpu([&] {
    *attributes = {};
    attributes->device = cudaInvalidDeviceId;
    if (const Allocation* found = allocation_at(memory)) {
      const bool on_device = found->is_on_device();
      attributes->type = on_device ? cudaMemoryTypeDevice : cudaMemoryTypeHost;
      attributes->device = found->gpu;
      if (!on_device) attributes->hostPointer = const_cast<void*>(memory);
      if (!on_device || has_access(current_gpu(), found->gpu)) attributes->devicePointer = const_cast<void*>(memory);
    }
    return cudaSuccess;
  });
}
