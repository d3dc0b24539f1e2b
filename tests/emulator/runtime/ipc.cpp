// CUDA IPC. An exported allocation moves to shared memory, with a count of its mappings behind it.
#include "tests/emulator/runtime/ipc.hpp"

#include <unistd.h>

#include <atomic>
#include <cstring>

#include "tests/emulator/mpi/nodes.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/streams.hpp"
#include "tests/emulator/settings.hpp"

using namespace emulator;

namespace {

struct Handle {
  SharedMemory::Name name;
  std::size_t bytes;
  int node;
};

std::size_t place_of_count(std::size_t bytes) { return (bytes / sizeof(int) + 1) * sizeof(int); }

std::atomic_ref<int> mappings_of(const Allocation& allocation) {
  return std::atomic_ref(*reinterpret_cast<int*>(allocation.contents + place_of_count(allocation.size)));
}

/// By the address of a mapping.
std::map<const void*, std::shared_ptr<void>>& unattended_for() {
  static auto& all = *new std::map<const void*, std::shared_ptr<void>>;
  return all;
}

}  // namespace

bool emulator::is_mapped_elsewhere(const Allocation& allocation) {
  return allocation.shared && mappings_of(allocation) > 0;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* memory) {
  return on_current_gpu([&] {
    const Allocation* const allocation = allocation_at(memory);
    if (allocation == nullptr || allocation->kind != Allocation::Kind::device) return cudaErrorInvalidValue;
    // As on a card, the handle is of the whole allocation, wherever in it the pointer is.
    if (!allocation->shared) {
      share(allocation->address, SharedMemory::make(place_of_count(allocation->size) + sizeof(int)));
    }
    const Handle made{allocation->shared->name(), allocation->size, pretend_node()};
    *handle = {};
    std::memcpy(handle, &made, sizeof made);
    return cudaSuccess;
  });
}

cudaError_t cudaIpcOpenMemHandle(void** memory, cudaIpcMemHandle_t handle, unsigned flags) {
  return on_current_gpu([&] {
    Handle given{};
    std::memcpy(static_cast<void*>(&given), &handle, sizeof given);
    if (flags != cudaIpcMemLazyEnablePeerAccess || fault_strikes("no-ipc")) return cudaErrorInvalidValue;
    if (given.name.process == getpid()) return cudaErrorDeviceUninitialized;
    const auto shared = given.node == pretend_node() ? SharedMemory::open(given.name) : nullptr;
    if (!shared) return cudaErrorInvalidResourceHandle;
    *memory = map_device_memory(current_gpu(), given.bytes, shared);
    ++mappings_of(allocations().at(*memory));
    unattended_for()[*memory] = run_unattended();
    return cudaSuccess;
  });
}

cudaError_t cudaIpcCloseMemHandle(void* memory) {
  return on_current_gpu([&] {
    if (!unattended_for().contains(memory)) return cudaErrorInvalidValue;
    --mappings_of(allocations().at(memory));
    release(memory);
    unattended_for().erase(memory);
    return cudaSuccess;
  });
}
