#include "tests/emulator/ptx/instructions/addresses.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tests/emulator/ptx/instructions/traffic.hpp"

namespace emulator::ptx {
namespace {

/// The memory that an address is meant for, though it may miss it.
struct Target {
  Region region;
  Space space;
  u64 lane_stride = 0;
};

/// The region that holds `address`, or else the nearest.
Region global_region(const Block& block, u64 address) {
  const auto above = std::ranges::upper_bound(block.memory, address, {}, &Region::address);
  if (above == block.memory.begin()) return block.memory.empty() ? Region{} : *above;
  const Region& below = *std::prev(above);
  const u64 end = below.address + below.size;
  return address < end || above == block.memory.end() || address - end < above->address - address ? below : *above;
}

Target target_of(Warp& warp, Space space, u64 address) {
  Block& block = *warp.block;
  u64 base = 0;
  if (space == Space::generic) {
    space = address < generic_base(Space::argument) ? static_cast<Space>(address >> 56U) : Space::global;
    base = generic_base(space);
  }
  if (space == Space::global) return {global_region(block, address), space};
  if (space == Space::shared) {
    const u64 size = block.program.shared_bytes + block.launch.dynamic_shared_bytes;
    return {{base, size, reinterpret_cast<std::byte*>(block.shared.data())}, space};
  }
  if (space == Space::parameter) {
    const std::vector<std::byte>& parameters = block.launch.parameters;
    return {{base, parameters.size(), const_cast<std::byte*>(parameters.data()), false}, space};
  }
  const u64 size = block.program.frame_bytes;
  return {{base, size, reinterpret_cast<std::byte*>(warp.frames.data())}, space, size};
}

[[noreturn]] void refuse_access(const Warp& warp, const Instruction& instruction, int lane, const Target& target,
                                u64 address, u64 size) {
  constexpr std::array names{"the nearest allocation that this GPU can reach", "shared memory", "local memory",
                             "the parameters", "the arguments"};
  const u64 offset = address - target.region.address;
  const bool inside = offset < target.region.size && size <= target.region.size - offset;
  const bool misaligned = inside && address % size != 0;
  const char* const problem = !inside ? "out of bounds" : misaligned ? "misaligned" : "a write to read-only memory";
  warp.fail(misaligned ? Fault::Kind::misaligned_address : Fault::Kind::illegal_address,
            fmt::format("{}: {} bytes at {:#x}, which is byte {} of the {} of {}", problem, size, address,
                        static_cast<s64>(offset), target.region.size, names.at(static_cast<int>(target.space))),
            instruction, lane);
}

}  // namespace

// Takes all lanes that share the first one's target at once, which is nearly always all of them.
Places locate(Warp& warp, const Instruction& instruction, const Address& address, Mask lanes, u64 size, Access access) {
  const Row& base = warp[address.base];
  const u64 address_bits = address.space == Space::shared ? 0xffffffff : ~u64{0};
  Row addresses;
  for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = (base[lane] + address.offset) & address_bits;

  static Row scratch;
  Row places;
  places.fill(reinterpret_cast<u64>(&scratch));
  while (lanes != 0) {
    const int first = first_lane(lanes);
    const Target target = target_of(warp, address.space, addresses[first]);
    const Region& region = target.region;
    const bool may_fit = size <= region.size && (region.writable || access == Access::read);
    const Mask found = (may_fit ? lanes : 0) & lanes_where([&](u64 lane) {
                         const u64 misalignment = addresses[lane] & (size - 1);
                         return (u64{addresses[lane] - region.address > region.size - size} | misalignment) == 0;
                       });
    if (!has_lane(found, first)) refuse_access(warp, instruction, first, target, addresses[first], size);

    const u64 shift = reinterpret_cast<u64>(region.bytes) - region.address;
    for (u64 lane = 0; lane < warp_size; ++lane) {
      places[lane] = blend(found, lane, addresses[lane] + shift + lane * target.lane_stride, places[lane]);
    }
    Counts& counts = warp.block->counts;
    if (target.space == Space::local) counts.local_bytes += size * std::popcount(found);
    if (warp.block->launch.counts_traffic) {
      if (target.space == Space::global) count_global_request(addresses, found, size, counts);
      if (target.space == Space::shared) count_shared_request(addresses, found, size, counts);
    }
    lanes &= ~found;
  }
  return std::bit_cast<Places>(places);
}

const std::byte* locate_common_parameter(const Warp& warp, const Instruction& instruction, Mask lanes, u64 size) {
  if (instruction.space != Space::parameter) return nullptr;
  const Row& base = warp[instruction.in[0]];
  const u64 first = base[first_lane(lanes)];
  if (instruction.in[0] >= 0 && (lanes & lanes_where([&](u64 lane) { return base[lane] != first; })) != 0) {
    return nullptr;
  }
  const u64 address = first + instruction.offset;
  const std::vector<std::byte>& parameters = warp.block->launch.parameters;
  const bool valid = address < parameters.size() && size <= parameters.size() - address && (address & (size - 1)) == 0;
  return valid ? &parameters[address] : nullptr;
}

}  // namespace emulator::ptx
