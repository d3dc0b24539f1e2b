#include "kernels/stage/fusion.hpp"

#include "kernels/stage/formula_choice.hpp"
#include "kernels/stage/formulas/gpu_arguments.hpp"

namespace halox::kernels {
namespace {

/// A longer stage, or one with functions, is limited by its arithmetic, of which overlapping tiles do more.
constexpr std::size_t most_fused_instructions = 64;

/// Tiles overlap, so one would spoil what another reads unless every result goes to its field's second array.
bool writes_second_arrays(const System& system, const Stage& stage) {
  return !stage.outputs.empty() &&
         std::ranges::equal(
             stage.assignments, stage.outputs, {}, [&](const Assignment& one) { return system.spare_of(one.target); },
             &Assignment::target);
}

bool fuses(const System& system, const Stage& stage) {
  if (!writes_second_arrays(system, stage)) return false;
  if (stage.prebuilt) {
    bool has_kernel = false;
    with_formula(*stage.prebuilt, [&]<class Formula>(Formula) { has_kernel = fuses_steps<Formula>; });
    return has_kernel;
  }
  const auto fits = [&](const Instruction& instruction) {
    if (instruction.kind != Instruction::Kind::field) return instruction.kind != Instruction::Kind::function;
    const auto [x, y, z] = instruction.offset;
    return std::abs(x) + std::abs(y) + std::abs(z) <= 1 &&
           std::ranges::count(stage.assignments, instruction.source, &Assignment::target) > 0;
  };
  const std::size_t most_fields = system.axes == 2 ? portable::most_fused_fields : 2;
  return stage.assignments.size() == system.fields.size() && system.fields.size() <= most_fields &&
         stage.instructions.size() <= most_fused_instructions && std::ranges::all_of(stage.instructions, fits);
}

}  // namespace

int steps_in_a_gpu_pass(const System& system) {
  const bool all_fuse = std::ranges::all_of(system.stages, [&](const Stage& stage) { return fuses(system, stage); });
  if (system.axes == 1 || system.stages.size() != system.groups() || !all_fuse) return 1;
  const auto fields = static_cast<int>(system.stages.front().assignments.size());
  return portable::most_fused_steps(system.axes, fields, static_cast<int>(system.tables.size()));
}

}  // namespace halox::kernels
