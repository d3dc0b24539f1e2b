// What the lanes of a warp do together: shuffles, votes and __syncwarp.
#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

enum class Shuffle { up, down, butterfly, index };

Mask members_for(const Warp& warp, const Instruction& instruction, Mask lanes, int lane) {
  return lanes & static_cast<Mask>(warp[instruction.in.back()][lane]);
}

template <Shuffle Mode>
void shuffle(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Row& values = warp[instruction.in[0]];
  Row result{};
  Row in_range{};
  for_each_lane(lanes, [&](int lane) {
    const auto by = static_cast<int>(warp[instruction.in[1]][lane] & 31U);
    const auto clamp = static_cast<int>(warp[instruction.in[2]][lane] & 31U);
    const auto segment = static_cast<int>(warp[instruction.in[2]][lane] >> 8U & 31U);
    const int bound = (lane & segment) | (clamp & ~segment);
    const std::array sources{lane - by, lane + by, lane ^ by, (lane & segment) | (by & ~segment)};
    const int wanted = sources[static_cast<int>(Mode)];
    const bool valid = Mode == Shuffle::up ? wanted >= bound : wanted <= bound;
    const int source = valid ? wanted : lane;
    result[lane] = has_lane(members_for(warp, instruction, lanes, lane), source) ? values[source] : poison;
    in_range[lane] = to_word(valid);
  });
  warp.assign(instruction.out[0], result, lanes);
  if (instruction.out.size() > 1) warp.assign(instruction.out[1], in_range, lanes);
}

/// `Outcome` is of the members that say yes, and of all members.
template <class Outcome>
Handler vote(Outcome /*outcome*/) {
  return [](Warp& warp, const Instruction& instruction, Mask lanes) {
    const Mask yes = warp.lanes_set_in(instruction.in[0]);
    Row result{};
    for_each_lane(lanes, [&](int lane) {
      const Mask members = members_for(warp, instruction, lanes, lane);
      result[lane] = to_word(Outcome{}(yes & members, members));
    });
    warp.assign(instruction.out[0], result, lanes);
  };
}

Handler collective(const Opcode& opcode, Instruction& instruction) {
  const auto& [operation, type] = opcode;
  if (operation == "bar.warp" && type == "sync" && has_operands(instruction, 1, 0)) {
    std::swap(instruction.in, instruction.out);  // Its first operand is read.
    return [](Warp&, const Instruction&, Mask) {};
  }
  if (type == "b32" && (has_operands(instruction, 1, 4) || has_operands(instruction, 2, 4))) {
    if (operation == "shfl.sync.up") return shuffle<Shuffle::up>;
    if (operation == "shfl.sync.down") return shuffle<Shuffle::down>;
    if (operation == "shfl.sync.bfly") return shuffle<Shuffle::butterfly>;
    if (operation == "shfl.sync.idx") return shuffle<Shuffle::index>;
  }
  if (!has_operands(instruction, 1, 2)) return nullptr;
  if (operation == "vote.sync.ballot") return vote([](Mask yes, Mask) { return yes; });
  if (operation == "vote.sync.any") return vote([](Mask yes, Mask) { return yes != 0; });
  if (operation == "vote.sync.all") return vote([](Mask yes, Mask members) { return yes == members; });
  if (operation == "vote.sync.uni") return vote([](Mask yes, Mask members) { return yes == 0 || yes == members; });
  return nullptr;
}

}  // namespace

Handler warp_handler(const Opcode& opcode, Instruction& instruction) {
  const Handler handler = collective(opcode, instruction);
  if (handler != nullptr) instruction.flow = Flow::warp_collective;
  return handler;
}

}  // namespace emulator::ptx
