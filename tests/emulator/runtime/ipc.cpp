// CUDA IPC. An exported allocation moves to shared memory, with a count of its mappings behind it.
#include "tests/emulator/runtime/ipc.hpp"

#include <unistd.h>

#include <array>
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
  std::size_t host;
  int node;
  int gpu_on_node;
};
static_assert(std::has_unique_object_representations_v<Handle>, "MPI libraries compare handles byte by byte");

/// Hosts that a test makes of one machine differ in their names.
std::size_t this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return std::hash<std::string_view>{}(name.data());
}

std::size_t place_of_count(std::size_t bytes) { return (bytes / sizeof(int) + 1) * sizeof(int); }

std::atomic_ref<int> mappings_of(const Allocation& allocation) {
  return std::atomic_ref(*reinterpret_cast<int*>(allocation.contents + place_of_count(allocation.size)));
}

struct Mapping {
  std::size_t inode;
  int times_opened = 1;
  std::shared_ptr<void> unattended{};
};

/// By address.
std::map<void*, Mapping>& mappings() {
  static auto& all = *new std::map<void*, Mapping>;
  return all;
}

}  // namespace

bool emulator::is_mapped_elsewhere(const Allocation& allocation) {
  return allocation.shared && mappings_of(allocation) > 0;
}

cudaError_t emulator::open_mapping(void** memory, const cudaIpcMemHandle_t& handle, unsigned flags) {
  Handle given{};
  std::memcpy(static_cast<void*>(&given), &handle, sizeof given);
  if (flags != cudaIpcMemLazyEnablePeerAccess || fault_strikes("no-ipc")) return cudaErrorInvalidValue;
  if (given.name.process == getpid()) return cudaErrorDeviceUninitialized;
  if (given.host != this_host() || given.node != pretend_node()) return cudaErrorInvalidResourceHandle;
  if (given.gpu_on_node != number_on_node(current_gpu()) && !gpus_can_be_peers()) return cudaErrorPeerAccessUnsupported;
  for (auto& [address, mapping] : mappings()) {
    if (mapping.inode != given.name.inode || allocations().at(address).gpu != current_gpu()) continue;
    ++mapping.times_opened;
    *memory = address;
    return cudaSuccess;
  }
  const std::shared_ptr<SharedMemory> shared = SharedMemory::open(given.name);
  if (!shared) return cudaErrorInvalidResourceHandle;
  *memory = map_device_memory(current_gpu(), given.bytes, shared);
  mappings()[*memory] = {given.name.inode};
  return cudaSuccess;
}

cudaError_t emulator::close_mapping(void* memory) {
  if (!mappings().contains(memory)) return cudaErrorInvalidValue;
  if (--mappings().at(memory).times_opened > 0) return cudaSuccess;
  mappings().erase(memory);
  release(memory);
  return cudaSuccess;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t* handle, void* memory) {
  return on_current_gpu([&] {
    const Allocation* const allocation = allocation_at(memory);
    if (allocation == nullptr || allocation->kind != Allocation::Kind::device) return cudaErrorInvalidValue;
    // As on a card, the handle is of the whole allocation, wherever in it the pointer is.
    if (!allocation->shared) {
      share(allocation->address, SharedMemory::make(place_of_count(allocation->size) + sizeof(int)));
    }
    const Handle made{allocation->shared->name(), allocation->size, this_host(), pretend_node(),
                      number_on_node(allocation->gpu)};
    *handle = {};
    std::memcpy(handle, &made, sizeof made);
    return cudaSuccess;
  });
}

cudaError_t cudaIpcOpenMemHandle(void** memory, cudaIpcMemHandle_t handle, unsigned flags) {
  return on_current_gpu([&] {
    if (const cudaError_t status = open_mapping(memory, handle, flags); status != cudaSuccess) return status;
    ++mappings_of(allocations().at(*memory));
    mappings().at(*memory).unattended = run_unattended();
    return cudaSuccess;
  });
}

cudaError_t cudaIpcCloseMemHandle(void* memory) {
  return on_current_gpu([&] {
    if (mappings().contains(memory)) --mappings_of(allocations().at(memory));
    return close_mapping(memory);
  });
}
