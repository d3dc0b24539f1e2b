#include "tests/emulator/ptx/flow_graph.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace emulator::ptx {
namespace {

std::vector<u32> successors(const std::vector<Instruction>& code, u32 place) {
  const Instruction& instruction = code[place];
  std::vector<u32> next;
  if (instruction.flow == Flow::branch) next.push_back(instruction.target);
  const bool leaves = instruction.flow == Flow::branch || instruction.flow == Flow::exit;
  if (!leaves || instruction.guard != Instruction::Guard::none) next.push_back(place + 1);
  return next;
}

/// The ranks from a register's first write to its last read.
struct Lifetime {
  static constexpr s64 before_the_start = -1;

  s64 first = std::numeric_limits<s64>::max();
  s64 last = before_the_start;

  void include(s64 rank) {
    first = std::min(first, rank);
    last = std::max(last, rank);
  }
};

bool always_writes(const Instruction& instruction, Operand written) {
  return instruction.guard == Instruction::Guard::none && std::ranges::count(instruction.out, written) > 0;
}

/// Walks back from each read of a register to the writes that may reach it.
std::vector<Lifetime> lifetimes_of(const Program& program) {
  const std::vector<Instruction>& code = program.code;
  std::vector<Lifetime> lifetimes(program.registers);
  std::vector<std::vector<u32>> predecessors(code.size());
  std::vector<std::vector<u32>> readers(program.registers);
  for (u32 place = 0; place < code.size(); ++place) {
    const Instruction& instruction = code[place];
    for (const u32 next : successors(code, place)) predecessors[next].push_back(place);
    for (const Operand written : instruction.out) lifetimes[written].include(instruction.rank);
    for (const Operand read : instruction.in) {
      if (read >= 0) readers[read].push_back(place);
    }
    if (instruction.predicate >= 0) readers[instruction.predicate].push_back(place);
  }

  std::vector<Operand> last_walk(code.size(), -1);
  for (Operand each = special_registers; each < program.registers; ++each) {
    for (std::vector<u32>& live_before = readers[each]; !live_before.empty();) {
      const u32 place = live_before.back();
      live_before.pop_back();
      if (std::exchange(last_walk[place], each) == each) continue;
      lifetimes[each].include(code[place].rank);
      if (place == 0) lifetimes[each].include(Lifetime::before_the_start);
      for (const u32 earlier : predecessors[place]) {
        if (!always_writes(code[earlier], each)) live_before.push_back(earlier);
      }
    }
  }
  return lifetimes;
}

}  // namespace

// Reverse postorder. What cannot be reached keeps rank 0.
void rank_instructions(std::vector<Instruction>& code) {
  struct Visit {
    u32 place;
    std::vector<u32> still_to_follow;
  };
  std::vector<bool> seen(code.size());
  seen[0] = true;
  auto rank = static_cast<u32>(code.size());
  for (std::vector<Visit> path{{0, successors(code, 0)}}; !path.empty();) {
    Visit& visit = path.back();
    if (visit.still_to_follow.empty()) {
      code[visit.place].rank = rank--;
      path.pop_back();
      continue;
    }
    const u32 next = visit.still_to_follow.back();
    visit.still_to_follow.pop_back();
    if (seen[next]) continue;
    seen[next] = true;
    path.push_back({next, successors(code, next)});
  }
}

// A linear scan.
void allocate_registers(Program& program) {
  const std::vector<Lifetime> lifetimes = lifetimes_of(program);
  std::vector<Operand> renamed(program.registers);
  std::iota(renamed.begin(), renamed.end(), 0);
  std::vector<Operand> by_birth(renamed.begin() + special_registers, renamed.end());
  std::ranges::stable_sort(by_birth, {}, [&](Operand each) { return lifetimes[each].first; });

  std::vector<s64> busy_until;
  for (const Operand each : by_birth) {
    const Lifetime& lifetime = lifetimes[each];
    auto slot = std::ranges::find_if(busy_until, [&](s64 last) { return last < lifetime.first; });
    if (slot == busy_until.end()) slot = busy_until.emplace(slot);
    *slot = lifetime.last;
    renamed[each] = special_registers + static_cast<int>(slot - busy_until.begin());
    if (lifetime.first == Lifetime::before_the_start) program.registers_read_unset = renamed[each] + 1;
  }
  program.registers = special_registers + static_cast<int>(busy_until.size());

  const auto rename = [&](Operand& operand) {
    if (operand >= 0) operand = renamed[operand];
  };
  for (Instruction& instruction : program.code) {
    std::ranges::for_each(instruction.out, rename);
    std::ranges::for_each(instruction.in, rename);
    rename(instruction.predicate);
  }
}

}  // namespace emulator::ptx
