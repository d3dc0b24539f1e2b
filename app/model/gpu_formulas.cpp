#include "app/model/gpu_formulas.hpp"

#include "app/common/chunks.hpp"

namespace halox::app {

using kernels::Opcode;

GpuFormulas::GpuFormulas(const Mesh& mesh, const Box& block)
    : mesh_(mesh), chunk_cells_(cells_in_a_gpu_chunk(block)), sampler_(kernels::make_gpu_sampler(chunk_cells_, 0)) {}

std::optional<kernels::CellProgram> GpuFormulas::program_of(const Write& write) const {
  ProgramWriter writer(mesh_);
  write(writer);
  return writer.program();
}

bool GpuFormulas::fill(const Field& array, const Box& box, const Write& write) {
  const std::optional<kernels::CellProgram> program = program_of(write);
  if (program) sampler_->fill(*program, box, array);
  return program && sampler_->take_all_finite();
}

bool GpuFormulas::fill(const Field& array, const Box& box, const Coefficient& coefficient) {
  return fill(array, box, [&](ProgramWriter& writer) {
    int value = writer.formula(coefficient.formula, {});
    if (coefficient.factor != 1) value = writer.operation(Opcode::multiply, {value, writer.number(coefficient.factor)});
    if (coefficient.divisor != 1) value = writer.operation(Opcode::divide, {value, writer.number(coefficient.divisor)});
    if (coefficient.is_squared) writer.operation(Opcode::multiply, {value, value});
  });
}

bool GpuFormulas::fill_faces(const Field& array, const Box& box, const Discretisation& equation,
                             const kernels::Geometry& geometry, int axis, double factor) {
  const auto of_material = program_of([&](ProgramWriter& writer) { writer.formula(equation.conductivity, {}); });
  if (!of_material) return false;
  for_each_brick(box, chunk_cells_, [&](const Box& brick) {
    const View<double> material =
        sampler_->scratch(0, geometry.inside_boundaries(brick.with_range(axis, brick.lo[axis] - 1, brick.hi[axis])));
    sampler_->fill(*of_material, material.shape.box, material);

    const auto of_faces = program_of([&](ProgramWriter& writer) {
      Offset below{};
      below[axis] = -1;
      const int a = writer.read(material, below, /*stays_inside=*/true);
      const int b = writer.read(material, {}, /*stays_inside=*/true);
      const auto half = [&](int value) { return writer.operation(Opcode::multiply, {value, writer.number(0.5)}); };
      const int mean = equation.face_mean == FaceMean::arithmetic ? writer.operation(Opcode::add, {half(a), half(b)})
                                                                  : writer.operation(Opcode::harmonic_mean, {a, b});
      writer.operation(Opcode::multiply, {writer.number(factor), mean});
    });
    if (of_faces) sampler_->fill(*of_faces, brick, array);
  });
  return sampler_->take_all_finite();
}

std::optional<kernels::Extremes> GpuFormulas::extremes(const Box& box, const Write& write) {
  const std::optional<kernels::CellProgram> program = program_of(write);
  if (!program) return std::nullopt;
  kernels::Extremes all;
  for_each_chunk(box, [&](const Box& chunk) { all = all + sampler_->extremes(*program, chunk); }, chunk_cells_);
  return sampler_->take_all_finite() ? std::optional(all) : std::nullopt;
}

}  // namespace halox::app
