#include "app/solver/phases.hpp"

namespace halox::app {
namespace {

/// A stage's reach includes the cells that its boundary ghosts mirror. At depth 1, a block that is thick enough owns
/// those cells, so its halo need not include them.
Halo without_own_mirrors(Halo halo, kernels::StageRange stages, int field, const Problem& problem) {
  Halo read;
  for (int stage = stages.first; stage < stages.end; ++stage) {
    for (const auto& [kind, source, offset, operation, operands] : problem.system().stages[stage].instructions) {
      if (kind == kernels::Instruction::Kind::field && source == field) {
        read = kernels::widest(read, kernels::reach_of(offset));
      }
    }
  }
  const Box smallest = problem.in_rank_order().block(problem.decomposition.ranks() - 1);
  for (int axis = 0; axis < 3; ++axis) {
    if (smallest.extent(axis) < std::max(halo.low[axis], halo.high[axis])) continue;
    halo.low[axis] = read.low[axis];
    halo.high[axis] = read.high[axis];
  }
  return halo;
}

Phase phase_of(const Problem& problem, kernels::StageRange stages, int depth) {
  std::vector<Halo> halos = kernels::dependence_of(problem.system(), stages, depth).exchanged;
  Phase phase{stages};
  for (int field = 0; field < std::ssize(halos); ++field) {
    if (depth == 1) halos[field] = without_own_mirrors(halos[field], stages, field, problem);
    if (halos[field].low == Index3{} && halos[field].high == Index3{}) continue;
    phase.slots.push_back(field);
    phase.halos.push_back(halos[field]);
  }
  if (phase.slots.empty()) return {stages, {0}, {Halo{}}};  // An exchange takes at least one array.
  return phase;
}

}  // namespace

std::vector<Phase> phases_of(const Problem& problem, int depth) {
  std::vector<Phase> phases;
  for (const kernels::StageRange stages : kernels::phases_of(problem.system(), depth)) {
    phases.push_back(phase_of(problem, stages, depth));
  }
  return phases;
}

}  // namespace halox::app
