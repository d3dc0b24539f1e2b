// The sweeps of a system in one round, and the arrays that each finds in the slots. Both back ends follow it.
#pragma once

#include "kernels/stencil/formulas/arguments.hpp"
#include "kernels/stencil/sweeps.hpp"

namespace halox::kernels {

/// The scheme is in sweep order, and must outlive this.
template <class T>
class SystemRound {
 public:
  explicit SystemRound(const Scheme<T>& scheme) : scheme_(scheme), system_(*scheme.system) {}

  void plan(const Round<T>& round) {
    if (round.steps != steps_ || round.stages.first != stages_.first || round.stages.end != stages_.end) {
      plan_sweeps(round.stages, round.steps);
    }
    first_row_ = round.row;
    slots_.resize(sweeps_.size() + 1);
    slots_[0].assign(round.arrays.begin(), round.arrays.end());
    for (std::size_t n = 0; n < sweeps_.size(); ++n) stage(n).move_arrays(slots_[n + 1] = slots_[n]);
  }

  [[nodiscard]] const std::vector<Sweep>& sweeps() const { return sweeps_; }
  [[nodiscard]] int stage_number(std::size_t sweep) const { return stages_.first + static_cast<int>(sweep) % count(); }
  [[nodiscard]] const Stage& stage(std::size_t sweep) const { return system_.stages[stage_number(sweep)]; }
  /// Of the round, from 1.
  [[nodiscard]] int step(std::size_t sweep) const { return static_cast<int>(sweep) / count() + 1; }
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
    std::copy_n(slots_[sweep].begin(), 2 * system_.fields.size(), arguments.arrays);
    for (std::size_t n = 0; n < scheme_.tables.size(); ++n) {
      const CellTable<T>& table = scheme_.tables[n];
      arguments.tables[n] = {table.data, table.stride[1], table.stride[2]};
    }
    arguments.uniforms = scheme_.uniforms[row(sweep)];
    arguments.row_pitch = scheme_.layout.shape.row_pitch;
    arguments.plane_pitch = scheme_.layout.shape.plane_pitch;
  }

 private:
  [[nodiscard]] int count() const { return stages_.end - stages_.first; }

  void plan_sweeps(StageRange stages, int steps) {
    stages_ = stages;
    steps_ = steps;
    sweeps_.clear();
    for (const Halo& ghosts : dependence_of(system_, stages, steps).computed) {
      const Box cells = scheme_.geometry.inside_boundaries(ghosts.around(scheme_.layout.block));
      append_sweep(sweeps_, cells, stage(sweeps_.size()).reach);
    }
  }

  const Scheme<T>& scheme_;
  const System& system_;
  StageRange stages_;
  int steps_ = 0;
  Index first_row_ = 0;
  std::vector<Sweep> sweeps_;
  std::vector<std::vector<T*>> slots_;
};

}  // namespace halox::kernels
