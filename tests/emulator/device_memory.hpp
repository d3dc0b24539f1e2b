// Device memory, which the host cannot touch, and the host memory that GPUs can.
//
// A device address is never mapped, and has a wide gap on either side. So the host faults on it, and a stray access
// cannot land in another allocation. The contents are kept elsewhere. As on a card, a freed address is soon given out
// again, which shows a library that remembers a buffer by its address alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "tests/emulator/shared_memory.hpp"

namespace emulator {

struct Allocation {
  enum class Kind { device, mapped_from_elsewhere, registered, pinned_by_cuda };

  Kind kind = Kind::device;
  std::byte* address = nullptr;
  std::size_t size = 0;
  std::byte* contents = nullptr;
  int gpu = 0;
  std::shared_ptr<SharedMemory> shared{};  ///< Holds the contents, once other processes may see them.
  std::uint64_t id = next_id();            ///< Differs from that of any earlier allocation at this address.

  static std::uint64_t next_id();

  [[nodiscard]] bool is_on_device() const { return kind == Kind::device || kind == Kind::mapped_from_elsewhere; }
  [[nodiscard]] bool holds(const void* first, std::size_t bytes) const;
};

/// By address.
std::map<const void*, Allocation>& allocations();
/// The one that holds `address`, or null.
const Allocation* allocation_at(const void* address);

std::size_t total_bytes();
std::size_t free_bytes(int gpu);

/// Poisoned. Null if there is no room.
void* allocate_device_memory(int gpu, std::size_t bytes);
void* allocate_pinned_memory(std::size_t bytes);
/// An address on `gpu` for what `shared` begins with.
void* map_device_memory(int gpu, std::size_t bytes, const std::shared_ptr<SharedMemory>& shared);
/// Moves the contents of the allocation to the start of `shared`.
void share(const void* address, const std::shared_ptr<SharedMemory>& shared);
/// Frees what those gave, and forgets what was only registered.
void release(const void* address);

bool is_device(const void* address);

/// Where the host can read what a device address holds; any other address as it is.
void* behind(const void* address);

}  // namespace emulator
