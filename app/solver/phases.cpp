#include "app/solver/phases.hpp"

#include "kernels/stencil/backend.hpp"

namespace halox::app {
namespace {

/// A deep halo of a stencil with two levels holds both.
int levels_exchanged(const Problem& problem, int depth) {
  return problem.discretisation.stencil.has_two_levels() && depth > 1 ? 2 : 1;
}

/// For one stage. A block that is as thick as the reach holds the mirrors of its own boundary ghosts.
Halo without_own_mirrors(Halo halo, const kernels::Stage& stage, int field, const Problem& problem) {
  Halo read;
  for (const auto& [kind, source, offset, operation, operands] : stage.instructions) {
    if (kind == kernels::Instruction::Kind::field && source == field) {
      read = kernels::widest(read, kernels::reach_of(offset));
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
  const kernels::System& system = problem.program->system;
  std::vector<Halo> halos = kernels::dependence_of(system, stages, depth).exchanged;
  Phase phase{stages};
  for (int field = 0; field < std::ssize(halos); ++field) {
    if (depth == 1) halos[field] = without_own_mirrors(halos[field], system.stages[stages.first], field, problem);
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
  if (problem.program) {
    for (const kernels::StageRange stages : kernels::phases_of(problem.program->system, depth)) {
      phases.push_back(phase_of(problem, stages, depth));
    }
    return phases;
  }
  if (problem.solver) return {};  // The solve has exchanges of its own.
  Phase& only = phases.emplace_back();
  for (int slot = 0; slot < std::ssize(problem.fields) * kernels::levels_of_a_field; ++slot) {
    if (slot % kernels::levels_of_a_field < levels_exchanged(problem, depth)) only.slots.push_back(slot);
  }
  only.halos.assign(only.slots.size(), problem.geometry.halo(depth));
  return phases;
}

std::vector<bool> slots_with_arrays(const Problem& problem, int depth, bool on_gpu) {
  std::vector<bool> slots;
  if (problem.program) {
    const kernels::System& system = problem.program->system;
    for (int slot = 0; slot < system.slots(); ++slot) slots.push_back(system.has_array(slot, on_gpu));
    return slots;
  }
  for (int slot = 0; slot < std::ssize(problem.fields) * kernels::levels_of_a_field; ++slot) {
    slots.push_back(slot % kernels::levels_of_a_field < (on_gpu ? 2 * levels_exchanged(problem, depth) : 2));
  }
  return slots;
}

}  // namespace halox::app
