// A warp's lanes run together until a branch parts them. Then those that are furthest behind go first.
#include "tests/emulator/ptx/warp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace emulator::ptx {
namespace {

/// Removes the paths at `place`, and returns their lanes.
Mask take_lanes_at(std::vector<Path>& paths, u32 place) {
  Mask lanes = 0;
  std::erase_if(paths, [&](const Path& path) {
    if (path.place == place) lanes |= path.lanes;
    return path.place == place;
  });
  return lanes;
}

Mask lanes_that_execute(const Warp& warp, const Instruction& instruction, Mask lanes) {
  if (instruction.guard == Instruction::Guard::none) return lanes;
  const Mask set = warp.lanes_set_in(instruction.predicate);
  return lanes & (instruction.guard == Instruction::Guard::if_set ? set : ~set);
}

bool all_members_are_here(const Warp& warp, const Instruction& collective, Mask lanes) {
  Mask members = 0;
  for_each_lane(lanes, [&](int lane) {
    const auto named = static_cast<Mask>(warp[collective.in.back()][lane]);
    if (!has_lane(named, lane)) {
      warp.fail(Fault::Kind::undefined_behaviour, "a lane is not in its own member mask", collective, lane);
    }
    members |= named;
  });
  return (members & warp.live & ~lanes) == 0;
}

/// Runs `path` until its lanes part, end or wait, or until it comes to `rank_of_others`.
void follow(Warp& warp, Path path, u32 rank_of_others) {
  const Instruction* const code = warp.block->program.code.data();
  u64& executed = warp.block->counts.thread_instructions;
  while (code[path.place].rank < rank_of_others) {
    const Instruction& instruction = code[path.place];
    if (instruction.flow == Flow::warp_collective) path.lanes |= take_lanes_at(warp.at_collective, path.place);
    const Mask lanes = lanes_that_execute(warp, instruction, path.lanes);
    if (instruction.flow == Flow::warp_collective && !all_members_are_here(warp, instruction, lanes)) {
      warp.at_collective.push_back(path);
      return;
    }
    executed += std::popcount(path.lanes);
    ++path.place;
    if (lanes == 0) continue;
    if (instruction.run != nullptr) instruction.run(warp, instruction, lanes);

    if (instruction.flow == Flow::next || instruction.flow == Flow::warp_collective) continue;
    if (instruction.flow == Flow::branch && lanes == path.lanes) {
      path.place = instruction.target;
      continue;
    }
    if (instruction.flow == Flow::branch) warp.ready.push_back({instruction.target, lanes});
    if (instruction.flow == Flow::block_barrier) warp.at_barrier.push_back({path.place, lanes});
    if (instruction.flow == Flow::sleep) warp.asleep.push_back({path.place, lanes});
    if (instruction.flow == Flow::exit) {  // Others may have been waiting for these.
      warp.live &= ~lanes;
      warp.ready.insert(warp.ready.end(), warp.at_collective.begin(), warp.at_collective.end());
      warp.at_collective.clear();
    }
    path.lanes &= ~lanes;
    break;
  }
  if (path.lanes != 0) warp.ready.push_back(path);
}

}  // namespace

void Warp::run() {
  const std::vector<Instruction>& code = block->program.code;
  const auto rank_of = [&](const Path& path) { return code[path.place].rank; };
  while (!ready.empty()) {
    const u32 place = std::ranges::min(ready, {}, rank_of).place;
    const Path path{place, take_lanes_at(ready, place)};
    follow(*this, path,
           ready.empty() ? std::numeric_limits<u32>::max() : rank_of(std::ranges::min(ready, {}, rank_of)));
  }
  if (!at_collective.empty() && asleep.empty()) {
    fail(Fault::Kind::undefined_behaviour, "lanes of the member mask never come", code[at_collective.front().place],
         first_lane(at_collective.front().lanes));
  }
}

void Warp::fail(Fault::Kind kind, const std::string& reason, const Instruction& instruction, int lane) const {
  const auto index = [&](Operand first) {
    return fmt::format("({}, {}, {})", registers[first][lane], registers[first + 1][lane], registers[first + 2][lane]);
  };
  throw Fault{
      kind, fmt::format("{}\n  at {}\n  in thread {} of block {}", reason, instruction.text, index(tid), index(ctaid))};
}

}  // namespace emulator::ptx
