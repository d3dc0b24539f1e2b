#include "tests/emulator/device_memory.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <set>

#include "tests/emulator/ptx/grid.hpp"
#include "tests/emulator/settings.hpp"

namespace emulator {
namespace {

constexpr std::size_t alignment = 256;  // All that cudaMalloc promises.
constexpr std::size_t mebibyte = std::size_t{1} << 20U;

std::byte* poisoned(std::size_t bytes) {
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  auto* const words = static_cast<std::uint64_t*>(std::aligned_alloc(alignment, rounded));
  if (words != nullptr) std::fill_n(words, rounded / sizeof *words, ptx::poison);
  return reinterpret_cast<std::byte*>(words);
}

std::size_t gap_for(std::size_t bytes) { return (bytes / mebibyte + 1) * mebibyte; }

/// By their gap.
std::map<std::size_t, std::set<std::byte*>>& freed_addresses() {
  static auto& all = *new std::map<std::size_t, std::set<std::byte*>>;
  return all;
}

std::byte* take_device_address(std::size_t bytes) {
  const std::size_t gap = gap_for(bytes);
  if (std::set<std::byte*>& freed = freed_addresses()[gap]; !freed.empty()) return freed.extract(freed.begin()).value();
  void* const reserved = mmap(nullptr, 3 * gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return reserved == MAP_FAILED ? nullptr : static_cast<std::byte*>(reserved) + gap + alignment;
}

}  // namespace

std::uint64_t Allocation::next_id() {
  static std::uint64_t last = 0;
  return ++last;
}

bool Allocation::holds(const void* first, std::size_t bytes) const {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(address);
  return offset < size && bytes <= size - offset;
}

std::map<const void*, Allocation>& allocations() {
  static auto& all = *new std::map<const void*, Allocation>;
  return all;
}

const Allocation* allocation_at(const void* address) {
  const auto above = allocations().upper_bound(address);
  if (above == allocations().begin()) return nullptr;
  const Allocation& below = std::prev(above)->second;
  return below.holds(address, 1) ? &below : nullptr;
}

std::size_t total_bytes() { return number_setting("HALOX_EMULATED_MEMORY_MB", 16384) * mebibyte; }

std::size_t free_bytes(int gpu) {
  std::size_t free = total_bytes();
  for (const auto& [address, allocation] : allocations()) {
    if (allocation.kind == Allocation::Kind::device && allocation.gpu == gpu) free -= allocation.size;
  }
  return free;
}

void* allocate_device_memory(int gpu, std::size_t bytes) {
  if (bytes > free_bytes(gpu)) return nullptr;
  std::byte* const address = take_device_address(bytes);
  std::byte* const contents = address != nullptr ? poisoned(bytes) : nullptr;
  if (contents == nullptr) return nullptr;
  allocations()[address] = {Allocation::Kind::device, address, bytes, contents, gpu};
  return address;
}

void* allocate_pinned_memory(std::size_t bytes) {
  std::byte* const contents = poisoned(bytes);
  if (contents != nullptr) allocations()[contents] = {Allocation::Kind::pinned_by_cuda, contents, bytes, contents};
  return contents;
}

void* map_device_memory(int gpu, std::size_t bytes, const std::shared_ptr<SharedMemory>& shared) {
  std::byte* const address = take_device_address(bytes);
  if (address == nullptr) stop("no addresses are left");
  allocations()[address] = {Allocation::Kind::mapped_from_elsewhere, address, bytes, shared->data(), gpu, shared};
  return address;
}

void share(const void* address, const std::shared_ptr<SharedMemory>& shared) {
  Allocation& allocation = allocations().at(address);
  std::memcpy(shared->data(), allocation.contents, allocation.size);
  std::free(allocation.contents);
  allocation.contents = shared->data();
  allocation.shared = shared;
}

void release(const void* address) {
  const Allocation allocation = allocations().extract(address).mapped();
  if (allocation.is_on_device()) freed_addresses()[gap_for(allocation.size)].insert(allocation.address);
  if (allocation.kind != Allocation::Kind::registered && !allocation.shared) std::free(allocation.contents);
}

bool is_device(const void* address) {
  const Allocation* allocation = allocation_at(address);
  return allocation != nullptr && allocation->is_on_device();
}

void* behind(const void* address) {
  const Allocation* allocation = allocation_at(address);
  if (allocation == nullptr) return const_cast<void*>(address);
  return allocation->contents + (static_cast<const std::byte*>(address) - allocation->address);
}

}  // namespace emulator
