// cp.async, from global to shared memory. Until a thread has waited for a copy, PTX leaves its target undefined. So
// here the target is spoilt as the copy starts, and gets its bytes only in that wait.
#include <algorithm>
#include <cstring>

#include "tests/emulator/ptx/instructions/addresses.hpp"
#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

template <u64 Bytes>
void start_copy(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Address target{instruction.in[0], instruction.offset, Space::shared};
  const Address source{instruction.in[1], instruction.second_offset, Space::global};
  const AsyncCopy& copy = warp.async_copies.emplace_back(
      AsyncCopy{locate(warp, instruction, target, lanes, Bytes, Access::write),
                locate(warp, instruction, source, lanes, Bytes, Access::read), warp.committed_groups, Bytes, lanes});
  constexpr std::array spoilt{poison, poison};
  for (std::byte* const place : copy.targets) std::memcpy(place, spoilt.data(), Bytes);
}

void commit_group(Warp& warp, const Instruction& /*instruction*/, Mask lanes) {
  for_each_lane(lanes, [&](int lane) { ++warp.committed_groups[lane]; });
}

/// Completes all groups but the `newest`. A copy that is in no group yet stays pending.
void complete_groups(Warp& warp, Mask lanes, u64 newest) {
  for (AsyncCopy& copy : warp.async_copies) {
    const Mask due = copy.lanes & lanes &
                     lanes_where([&](u64 lane) { return copy.group[lane] + newest < warp.committed_groups[lane]; });
    for_each_lane(due, [&](int lane) { std::memcpy(copy.targets[lane], copy.sources[lane], copy.bytes); });
    copy.lanes &= ~due;
  }
  std::erase_if(warp.async_copies, [](const AsyncCopy& copy) { return copy.lanes == 0; });
}

void wait_group(Warp& warp, const Instruction& instruction, Mask lanes) {
  complete_groups(warp, lanes, warp[instruction.in[0]][0]);
}

void wait_all(Warp& warp, const Instruction& instruction, Mask lanes) {
  commit_group(warp, instruction, lanes);
  complete_groups(warp, lanes, 0);
}

}  // namespace

Handler async_copy_handler(const Opcode& opcode, Instruction& instruction, const Program& program) {
  const auto& [operation, type] = opcode;
  if (operation == "cp.async" && has_operands(instruction, 0, 0)) {
    if (type == "commit_group") return commit_group;
    if (type == "wait_all") return wait_all;
  }
  if (operation == "cp.async" && type == "wait_group" && has_operands(instruction, 1, 0) && instruction.out[0] < 0) {
    std::swap(instruction.in, instruction.out);  // Its first operand is read.
    return wait_group;
  }
  const bool through_l1 = operation == "cp.async.ca.shared";
  if ((!through_l1 && operation != "cp.async.cg.shared") || type != "global" || !has_operands(instruction, 0, 3) ||
      instruction.in[2] >= 0) {
    return nullptr;
  }
  const u64 bytes = program.constants[~instruction.in[2]][0];
  if (through_l1 && bytes == 4) return start_copy<4>;
  if (through_l1 && bytes == 8) return start_copy<8>;
  return bytes == 16 ? start_copy<16> : nullptr;
}

}  // namespace emulator::ptx
