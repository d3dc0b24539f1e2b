#include "app/solver/gpu_integrals.hpp"

#include <map>

#include "app/common/chunks.hpp"

namespace halox::app {

using kernels::Opcode;

GpuIntegrals::GpuIntegrals(const Problem& problem, const Box& block)
    : problem_(problem),
      block_(block),
      sampler_(kernels::make_gpu_sampler(cells_in_a_gpu_chunk(block), std::ssize(problem.integrals))) {}

std::optional<std::vector<kernels::BinnedSum>> GpuIntegrals::sums(const std::vector<Field>& fields, Stream stream,
                                                                  double time) {
  sampler_->follow(stream);
  bool is_possible = true;
  for (std::size_t integral = 0; integral < problem_.integrals.size(); ++integral) {
    for_each_brick(block_, cells_in_a_gpu_chunk(block_),
                   [&](const Box& brick) { is_possible = is_possible && add_brick(integral, fields, brick, time); });
  }
  std::vector<kernels::BinnedSum> sums = sampler_->take_sums();
  return is_possible ? std::optional(std::move(sums)) : std::nullopt;
}

bool GpuIntegrals::add_brick(std::size_t integral, std::vector<Field> fields, const Box& brick, double time) {
  const Formula& formula = problem_.integrals[integral].formula;
  std::map<int, Box> cells_read;  // By field.
  for (const Term& term : formula.terms) {
    if (term.kind != Term::Kind::field) continue;
    const Box cells = brick.shifted(term.shift());
    Box& all = cells_read.try_emplace(term.number_in_list, cells).first->second;
    all = kernels::bounding(all, cells);
  }
  for (const auto& [field, cells] : cells_read) {
    const bool has_boundary_ghosts = problem_.geometry.inside_boundaries(cells) != cells;
    if (has_boundary_ghosts && !copy_with_boundaries(field, cells, time, fields[field])) return false;
  }
  ProgramWriter writer(problem_.mesh);
  writer.formula(formula, {time, fields});
  const std::optional<kernels::CellProgram> program = writer.program();
  if (program) sampler_->add_to_sums(*program, brick, static_cast<Index>(integral));
  return program.has_value();
}

bool GpuIntegrals::copy_with_boundaries(std::size_t field, const Box& cells, double time, Field& array) {
  kernels::Geometry geometry = problem_.field_geometries[field];
  geometry.reach.corners = true;
  const Box whole = geometry.with_mirrors(cells);
  const View<double> copy = sampler_->scratch(field, whole);
  ProgramWriter of_cells(problem_.mesh);
  of_cells.read(std::exchange(array, copy));
  bool is_possible = fill(copy, geometry.inside_boundaries(whole), of_cells);

  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const Box ghosts = geometry.boundary_ghosts(whole, axis, side).intersect(whole);
      for (Index layer = ghosts.lo[axis]; !ghosts.empty() && layer < ghosts.hi[axis]; ++layer) {
        const BoundaryCondition& condition = problem_.boundary_of(field)[axis][side];
        ProgramWriter writer(problem_.mesh);
        if (mirrors(condition.kind)) {
          Offset to_mirror{};
          to_mirror[axis] = static_cast<int>(geometry.mirror(axis, layer) - layer);
          const double factor = boundary_factor(condition.kind, std::abs(to_mirror[axis]), problem_.mesh.spacing[axis]);
          const int g = writer.formula(condition.value, {.time = time, .boundary = std::pair(axis, side)});
          writer.operation(
              mirror_factor(condition.kind) < 0 ? Opcode::subtract : Opcode::add,
              {writer.operation(Opcode::multiply, {writer.number(factor), g}), writer.read(copy, to_mirror)});
        } else {
          writer.formula(condition.value, {time});
        }
        is_possible = is_possible && fill(copy, ghosts.with_range(axis, layer, layer + 1), writer);
      }
    }
  }
  return is_possible;
}

bool GpuIntegrals::fill(const View<double>& array, const Box& box, const ProgramWriter& writer) {
  const std::optional<kernels::CellProgram> program = writer.program();
  if (program) sampler_->fill(*program, box, array);
  return program.has_value();
}

}  // namespace halox::app
