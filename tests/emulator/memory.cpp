// Device memory that the host cannot read. Each allocation is mapped twice: the address handed out is
// inaccessible except while a kernel runs, and copies go through the other.
#include "tests/emulator/memory.hpp"

#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <vector>

#include "tests/emulator/settings.hpp"
#include "tests/emulator/streams.hpp"

namespace emulator {
namespace {

constexpr std::size_t alignment = 256;
const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

struct Range {
  std::size_t bytes = 0;
  char* visible = nullptr;  ///< The mapping that holds it, followed by a guard page.
  char* hidden = nullptr;
  std::size_t mapped = 0;
};

using Ranges = std::map<const char*, Range>;

// Never destroyed, since other static objects may free memory after them.
Ranges& allocations = *new Ranges;
Ranges& pinned = *new Ranges;
std::size_t bytes_in_use = 0;
int open_count = 0;

/// The range that holds all of [address, address + bytes).
const Range* find(const Ranges& ranges, const void* address, std::size_t bytes = 1) {
  const auto* first = static_cast<const char*>(address);
  auto range = ranges.upper_bound(first);
  if (range == ranges.begin()) return nullptr;
  --range;
  return first + bytes <= range->first + range->second.bytes ? &range->second : nullptr;
}

void protect_all(int protection) {
  for (const auto& [address, range] : allocations) mprotect(range.visible, range.mapped, protection);
}

std::size_t total_bytes() { return std::stoull(setting("HALOX_EMULATED_MEMORY_MB", "16384")) << 20U; }

bool direction_is_right(const void* to, const void* from, cudaMemcpyKind kind) {
  return kind == cudaMemcpyDefault || kind == (is_device(from) ? 2 : 0) + (is_device(to) ? 1 : 0);
}

}  // namespace

void open_device_memory() {
  if (open_count++ == 0) protect_all(PROT_READ | PROT_WRITE);
}

void close_device_memory() {
  if (--open_count == 0) protect_all(PROT_NONE);
}

bool is_device(const void* address) { return find(allocations, address) != nullptr; }

void* behind(const void* address) {
  const Range* range = find(allocations, address);
  if (range == nullptr) return const_cast<void*>(address);
  return range->hidden + (static_cast<const char*>(address) - range->visible);
}

bool holds_pageable_pointer(const void* argument, std::size_t bytes) {
  for (std::size_t offset = 0; offset + sizeof(char*) <= bytes; offset += sizeof(char*)) {
    char* word = nullptr;
    std::memcpy(static_cast<void*>(&word), static_cast<const char*>(argument) + offset, sizeof word);
    const auto number = reinterpret_cast<std::uintptr_t>(word);
    const bool could_be_a_count = number < std::uintptr_t{1} << 40U;
    if (could_be_a_count || find(allocations, word, 0) != nullptr || find(pinned, word, 0) != nullptr) continue;
    unsigned char resident = 0;
    if (mincore(word - number % page, 1, &resident) == 0) return true;
  }
  return false;
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = total_bytes();
  *free = *total - bytes_in_use;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  if (bytes > total_bytes() - bytes_in_use || fault_strikes("malloc")) return cudaErrorMemoryAllocation;
  const std::size_t aligned = (bytes + alignment - 1) / alignment * alignment;
  const std::size_t mapped = (aligned / page + 1) * page;
  const int file = memfd_create("emulated-device", MFD_CLOEXEC);
  if (file < 0 || ftruncate(file, static_cast<off_t>(mapped)) != 0) return cudaErrorMemoryAllocation;
  void* visible = mmap(nullptr, mapped + page, PROT_NONE, MAP_SHARED, file, 0);
  void* hidden = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (visible == MAP_FAILED || hidden == MAP_FAILED) return cudaErrorMemoryAllocation;

  std::memset(hidden, 0xff, mapped);  // NaN, in either precision.
  char* address = static_cast<char*>(visible) + mapped - aligned;
  allocations[address] = {bytes, static_cast<char*>(visible), static_cast<char*>(hidden), mapped};
  bytes_in_use += bytes;
  *memory = address;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  attributes->type = find(pinned, memory) != nullptr ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
  if (is_device(memory)) attributes->type = cudaMemoryTypeDevice;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  if (memory == nullptr) return cudaSuccess;
  const auto found = allocations.find(static_cast<char*>(memory));
  if (found == allocations.end()) return cudaErrorInvalidValue;
  cudaDeviceSynchronize();
  munmap(found->second.visible, found->second.mapped + page);
  munmap(found->second.hidden, found->second.mapped);
  bytes_in_use -= found->second.bytes;
  allocations.erase(found);
  return cudaSuccess;
}

cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned /*flags*/) {
  if (bytes == 0 || is_device(memory)) return cudaErrorInvalidValue;
  if (find(pinned, memory) != nullptr) return cudaErrorHostMemoryAlreadyRegistered;
  pinned[static_cast<char*>(memory)] = {bytes};
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* memory) {
  return pinned.erase(static_cast<char*>(memory)) == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  if (find(allocations, memory, bytes) == nullptr) return cudaErrorInvalidValue;
  enqueue(stream, [=] { std::memset(behind(memory), value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                              std::size_t width, std::size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  if (width == 0 || height == 0) return cudaSuccess;
  if (!direction_is_right(to, from, kind)) return cudaErrorInvalidMemcpyDirection;
  const std::size_t to_span = (height - 1) * to_pitch + width;
  const std::size_t from_span = (height - 1) * from_pitch + width;
  if (width > to_pitch || width > from_pitch || (is_device(to) && find(allocations, to, to_span) == nullptr) ||
      (is_device(from) && find(allocations, from, from_span) == nullptr)) {
    return cudaErrorInvalidValue;
  }
  const auto copy_from = [=](const char* source) {
    for (std::size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(behind(to)) + row * to_pitch, source + row * from_pitch, width);
    }
  };

  // As in CUDA, pageable memory is read before the call returns, though the data may land later; and a copy into
  // it is complete when the call returns.
  const auto* source = static_cast<const char*>(behind(from));
  if (!is_device(from) && find(pinned, from, from_span) == nullptr) {
    enqueue(stream, [copy_from, staged = std::vector<char>(source, source + from_span)] { copy_from(staged.data()); });
  } else {
    enqueue(stream, [=] { copy_from(source); });
  }
  if (!is_device(to) && find(pinned, to, to_span) == nullptr) cudaStreamSynchronize(stream);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(to, from, bytes, kind, nullptr);
  // Only these are sure to have landed.
  if (!is_device(to) || find(pinned, from) != nullptr) cudaStreamSynchronize(nullptr);
  return status;
}
