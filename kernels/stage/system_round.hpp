// The sweeps of one group of stages in a round, and the arrays that each finds in the slots. Both back ends follow it.
#pragma once

#include <map>

#include "kernels/stage/formulas/arguments.hpp"
#include "kernels/stage/sweeps.hpp"

namespace halox::kernels {

/// The scheme is in sweep order, and must outlive this.
template <class T>
class SystemRound {
 public:
  /// A sweep takes up to `fused_steps` steps. That must be 1 unless each group has only one stage.
  SystemRound(const Scheme<T>& scheme, int fused_steps)
      : scheme_(scheme), system_(*scheme.system), fused_steps_(fused_steps) {}

  [[nodiscard]] int passes(int steps) const { return (steps + fused_steps_ - 1) / fused_steps_; }

  /// Calls take() for each group of the round's stages. The calls below then tell of that group.
  template <class Take>
  void for_each_group(const Round<T>& round, Take take) {
    first_row_ = round.row;
    for (StageRange group{0, round.stages.first}; group.end < round.stages.end;) {
      group = first_group_of(system_, {group.end, round.stages.end});
      const auto [entry, is_new] = plans_.try_emplace({group.first, group.end, round.steps});
      if (is_new) entry->second = plan_of(group, round.steps);
      plan_ = &entry->second;
      slots_.resize(std::max(slots_.size(), sweeps().size() + 1));
      slots_[0].assign(round.arrays.begin(), round.arrays.end());
      for (std::size_t n = 0; n < sweeps().size(); ++n) stage(n).move_arrays(slots_[n], slots_[n + 1]);
      take();
    }
  }

  [[nodiscard]] const std::vector<Sweep>& sweeps() const { return plan_->sweeps; }
  [[nodiscard]] int stage_number(std::size_t sweep) const { return plan_->work[sweep].stage; }
  [[nodiscard]] const Stage& stage(std::size_t sweep) const { return system_.stages[stage_number(sweep)]; }
  /// The first step that the sweep takes, counted from 1 in the round.
  [[nodiscard]] int step(std::size_t sweep) const { return plan_->work[sweep].step; }
  [[nodiscard]] int steps(std::size_t sweep) const { return plan_->work[sweep].steps; }
  [[nodiscard]] Index row(std::size_t sweep) const { return first_row_ + step(sweep) - 1; }
  [[nodiscard]] T* before(std::size_t sweep, int slot) const { return slots_[sweep][slot]; }
  [[nodiscard]] T* after(std::size_t sweep, int slot) const { return slots_[sweep + 1][slot]; }

  /// The field's boundaries, with the reach of one stage.
  [[nodiscard]] Geometry geometry_of(const FieldRead& read) const {
    Geometry geometry = system_.fields[read.field].geometry;
    geometry.reach = read.reach;
    return geometry;
  }

  void set_arguments(std::size_t sweep, portable::StageArguments<T>& arguments) const {
    std::ranges::transform(stage(sweep).operands, arguments.arrays, [&](int slot) { return before(sweep, slot); });
    for (std::size_t n = 0; n < scheme_.tables.size(); ++n) {
      const CellTable<T>& table = scheme_.tables[n];
      arguments.tables[n] = {table.data, table.stride[1], table.stride[2]};
    }
    arguments.uniforms = scheme_.uniforms[row(sweep)];
    arguments.row_pitch = scheme_.layout.shape.row_pitch;
    arguments.plane_pitch = scheme_.layout.shape.plane_pitch;
  }

 private:
  struct Work {
    int stage;
    int step;
    int steps;
  };

  struct Plan {
    std::vector<Sweep> sweeps;
    std::vector<Work> work;  ///< By sweep.
  };

  [[nodiscard]] Plan plan_of(StageRange group, int steps) const {
    const std::vector<Halo> ghosts = dependence_of(system_, group, steps).computed;
    Plan plan;
    for (int done = 0, passes_left = passes(steps); passes_left > 0; --passes_left) {
      const int taken = (steps - done + passes_left - 1) / passes_left;
      for (int stage = group.first; stage < group.end; ++stage) {
        const Halo& last = ghosts[(done + taken - 1) * (group.end - group.first) + stage - group.first];
        append_sweep(plan.sweeps, scheme_.geometry.inside_boundaries(last.around(scheme_.layout.block)),
                     Geometry{.reach = system_.stages[stage].reach}.halo(taken));
        plan.work.push_back({stage, done + 1, taken});
      }
      done += taken;
    }
    return plan;
  }

  const Scheme<T>& scheme_;
  const System& system_;
  int fused_steps_;
  std::map<std::array<int, 3>, Plan> plans_;  ///< By a group's first and end stage, and the steps.
  const Plan* plan_ = nullptr;
  Index first_row_ = 0;
  std::vector<std::vector<T*>> slots_;  ///< Before each sweep, and after the last.
};

}  // namespace halox::kernels
