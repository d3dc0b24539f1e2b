// What is to be solved, worked out for a number of ranks: the whole grid, who owns what, dt and the stencil.
#pragma once

#include "app/input/settings.hpp"
#include "app/model/equation.hpp"
#include "app/model/sources.hpp"
#include "app/model/system_program.hpp"

namespace halox::app {

/// Steps of one length, which follow those of the stretch before.
struct Stretch {
  Index last_step = 0;
  double dt = 0;
};

struct Problem {
  Mesh mesh;
  Decomposition decomposition;

  // As the run file gives them.
  std::string name{};
  std::string equation_type{};
  Description physics{};
  Precision precision = Precision::double_;
  std::optional<Index3> cells_per_rank{};
  Place cells_place{};
  std::vector<FieldSettings> fields{};
  Boundaries boundary{};
  TimeSettings time{};
  std::optional<SolverSettings> solver{};
  std::vector<NamedFormula> coefficients{};
  std::vector<PointSource> sources{};
  std::vector<Probe> receivers{};  ///< None without an output directory.

  Equation equation{};
  Discretisation discretisation{};
  std::shared_ptr<const SystemProgram> program{};  ///< Without stages in an implicit run.
  kernels::Geometry geometry{};
  std::vector<kernels::Geometry> field_geometries{};
  std::vector<NamedFormula> integrals{};
  Halo reach_of_integrals{};
  std::optional<double> dt{};
  std::optional<double> dt_limit{};
  Index dataset_bytes_per_cell = 0;  ///< That a rank holds on the host.
  double least_material = 0;
  double largest_material = 0;
  bool material_is_sampled = false;
  Index steps = 0;
  std::vector<Stretch> earlier{};  ///< Steps of other lengths than dt, where a restart has changed it.
  std::vector<std::string> warnings{};

  [[nodiscard]] const kernels::System& system() const { return program->system; }
  /// The farthest that one step reads.
  [[nodiscard]] Index radius() const {
    return std::max(std::ranges::max(geometry.reach.low), std::ranges::max(geometry.reach.high));
  }
  [[nodiscard]] Index3 process_grid() const { return decomposition.process_grid().value_or(Index3{}); }
  /// Before placement, where rank 0 has the largest block and the last rank the smallest.
  [[nodiscard]] Decomposition in_rank_order() const { return {mesh.grid, process_grid()}; }
  [[nodiscard]] Box largest_block() const { return in_rank_order().block(0); }
  [[nodiscard]] Index cell_bytes() const { return bytes_of(precision); }
  /// Binary digits of a cell.
  [[nodiscard]] int digits() const {
    return precision == Precision::single ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
  }
  [[nodiscard]] double cell_count() const { return static_cast<double>(mesh.grid.box().volume()); }
  /// dt follows from a sample of the material, which may even have given none.
  [[nodiscard]] bool dt_is_estimate() const { return material_is_sampled && !time.dt && !equation.is_steady; }

  [[nodiscard]] const Boundaries& boundary_of(std::size_t field) const {
    return fields[field].boundary ? *fields[field].boundary : boundary;
  }
  /// The first field whose boundary ghosts are the same as this one's, in place and in what the boundary adds.
  [[nodiscard]] std::size_t first_with_boundary_of(std::size_t field) const;
  [[nodiscard]] Index values_in_a_trace_row() const { return std::ssize(receivers) * std::ssize(fields); }
  /// By sources, receivers, or formulas with t.
  [[nodiscard]] bool steps_differ() const { return system().has_inputs_between_steps; }

  /// The step count, for an equation without dt.
  [[nodiscard]] double time_at(Index step) const;
  /// The t of boundary values and sources in a step, counted from 0: that of its start, or for backward Euler its end.
  [[nodiscard]] double time_in(Index step) const { return time_at(solver ? step + 1 : step); }
  /// The stretches that lead to `step`, the last of which ends there. Empty for an equation without dt.
  [[nodiscard]] std::vector<Stretch> stretches_to(Index step) const;
  /// What the fields of this step depend on, apart from the step.
  [[nodiscard]] Description identity_at(Index step) const;

  /// One step of this length, with its weights rounded to the run's precision.
  [[nodiscard]] Discretisation discretise(double step_length) const;
  /// The order at which the error falls with the spacing, given the boundaries. None for a stencil of the user's own.
  [[nodiscard]] std::optional<int> order_of_accuracy() const;
};

}  // namespace halox::app
