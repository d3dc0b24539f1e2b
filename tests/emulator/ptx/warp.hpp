// The state that instructions work on.
#pragma once

#include <bit>

#include "tests/emulator/ptx/grid.hpp"

namespace emulator::ptx {

constexpr bool has_lane(Mask lanes, u64 lane) { return (u64{lanes} >> lane & 1U) != 0; }
constexpr int first_lane(Mask lanes) { return std::countr_zero(lanes); }

template <class Visit>
void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// `mine` in the lanes of the mask, and `other` elsewhere. Compilers would not vectorise a branch.
constexpr u64 blend(Mask lanes, u64 lane, u64 mine, u64 other) {
  const u64 keep = (u64{lanes} >> lane & 1U) - 1;
  return (mine & ~keep) | (other & keep);
}

/// The lanes for which holds(lane) is true, in a form that compilers vectorise.
template <class Holds>
Mask lanes_where(Holds holds) {
  u64 lanes = 0;
  for (u64 lane = 0; lane < warp_size; ++lane) lanes |= u64{holds(lane)} << lane;
  return static_cast<Mask>(lanes);
}

/// What the warps of the running block share.
struct Block {
  const Program& program;
  const Launch& launch;
  std::vector<Region> memory;  ///< By address.
  Counts& counts;
  std::vector<u64> shared{};
};

/// What tells one warp of a block from another.
struct Threads {
  std::array<Row, 3> index{};
  Mask lanes = 0;
};

/// Lanes that are at the same instruction.
struct Path {
  u32 place = 0;
  Mask lanes = 0;
};

using Places = std::array<std::byte*, warp_size>;

struct AsyncCopy {
  Places targets;
  Places sources;
  Row group;  ///< The number of each lane's group that it is in, or will be in.
  u64 bytes;
  Mask lanes;  ///< Those that have not waited for it yet.
};

struct Warp {
  Block* block = nullptr;
  const Row* constants = nullptr;
  std::vector<Row> registers;
  std::vector<u64> frames;  ///< Local memory, lane after lane.

  Mask live = 0;
  std::vector<Path> ready;
  std::vector<Path> at_collective;
  std::vector<Path> at_barrier;
  std::vector<Path> asleep;

  std::vector<AsyncCopy> async_copies;
  Row committed_groups{};

  const Row& operator[](Operand operand) const { return operand < 0 ? constants[~operand] : registers[operand]; }

  void assign(Operand operand, const Row& values, Mask lanes) {
    Row& row = registers[operand];
    for (u64 lane = 0; lane < warp_size; ++lane) row[lane] = blend(lanes, lane, values[lane], row[lane]);
  }

  [[nodiscard]] Mask lanes_set_in(Operand predicate) const {
    const Row& row = (*this)[predicate];
    return lanes_where([&](u64 lane) { return (row[lane] & 1U) != 0; });
  }

  /// Runs until each lane has ended, sleeps, or waits at a barrier. Throws Fault.
  void run();

  [[noreturn]] void fail(Fault::Kind kind, const std::string& reason, const Instruction& instruction, int lane) const;
};

}  // namespace emulator::ptx
