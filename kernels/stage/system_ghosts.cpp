// Which ghosts the stages of a system need, worked backwards from the last.
#include <algorithm>
#include <utility>

#include "kernels/stage/system.hpp"

namespace halox::kernels {
namespace {

constexpr Halo no_halo{.corners = false};

/// What is read from the cells of `computed`. From there, even a star spreads into the corners.
Halo beyond(const Halo& computed, Halo reach) {
  if (reach == no_halo) return computed;
  for (int axis = 0; axis < 3; ++axis) {
    reach.low[axis] += computed.low[axis];
    reach.high[axis] += computed.high[axis];
  }
  reach.corners = reach.corners || computed != no_halo;
  return reach;
}

}  // namespace

Dependence dependence_of(const System& system, StageRange stages, int steps) {
  const int count = stages.end - stages.first;
  Dependence dependence{std::vector(system.fields.size(), no_halo), std::vector(steps * count, no_halo)};
  std::vector<Halo>& needed = dependence.exchanged;
  for (int n = steps * count - 1; n >= 0; --n) {
    const Stage& stage = system.stages[stages.first + n % count];
    Halo& computed = dependence.computed[n];
    for (const int field : stage.completes) {
      if (system.fields[field].has_source) computed = widest(computed, needed[field]);
    }
    for (const Assignment& assignment : stage.assignments) {
      computed = widest(computed, std::exchange(needed[assignment.target], no_halo));
    }
    for (const auto& [field, reach] : stage.reads) needed[field] = widest(needed[field], beyond(computed, reach));

    dependence.read = widest(dependence.read, beyond(computed, stage.reach));
    if (system.tables.empty()) continue;
    for (const Instruction& instruction : stage.instructions) {
      if (instruction.kind != Instruction::Kind::table) continue;
      dependence.read = widest(dependence.read, beyond(computed, reach_of(instruction.offset)));
    }
  }
  return dependence;
}

std::vector<StageRange> phases_of(const System& system, int depth) {
  std::vector<StageRange> phases(system.stages.empty() ? 0 : 1);
  for (const Stage& stage : system.stages) {
    const int number = phases.back().end;
    if (depth == 1 && number > 0 && stage.reach != no_halo && !stage.starts_a_group) phases.push_back({number, number});
    ++phases.back().end;
  }
  return phases;
}

}  // namespace halox::kernels
