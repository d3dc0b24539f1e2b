#include "app/solver/implicit/finest_level.hpp"

#include "app/common/chunks.hpp"
#include "app/model/face_mean.hpp"
#include "app/model/gpu_formulas.hpp"
#include "app/model/sampler.hpp"

namespace halox::app {
namespace {

using kernels::BoundaryKind;

/// The ghost is 2g - u, u + h g or g. So this many times u is in u - ghost, and the rest goes into b.
double share_of_u(BoundaryKind kind) {
  if (kind == BoundaryKind::dirichlet) return 2;
  return kind == BoundaryKind::fixed ? 1 : 0;
}

void add_boundary_values(const Problem& problem, const BoundaryCondition& condition, int axis, int side, double time,
                         const View<double>& forcing) {
  const Index inner = side == kernels::low_side ? 0 : problem.mesh.grid.cells[axis] - 1;
  const Box cells = forcing.shape.box.intersect(forcing.shape.box.with_range(axis, inner, inner + 1));
  if (condition.kind == BoundaryKind::periodic || cells.empty()) return;
  const Index outer = side == kernels::low_side ? -1 : inner + 1;
  const Samples given = Sampler(condition.value, problem.mesh, 1, time)
                            .for_ghosts(cells.with_range(axis, outer, outer + 1), axis, condition.kind);
  const Samples material = Sampler(problem.discretisation.conductivity, problem.mesh, 1).at_centres(cells);
  const double factor = scale_of(problem) * problem.discretisation.face_factor[axis] *
                        boundary_factor(condition.kind, 1, problem.mesh.spacing[axis]);
  for_each_cell(cells, [&, g = given.table(), kappa = material.table()](const Index3& cell) {
    forcing[cell] += factor * kappa[cell] * g[cell];  // g's table is one cell thick, so it serves the inner cell too.
  });
}

}  // namespace

double scale_of(const Problem& problem) {
  const double face = std::ranges::max(problem.discretisation.face_factor) * problem.largest_material;
  return std::ldexp(1.0, -std::ilogb(problem.dt ? std::max(face, 1.0) : face));
}

template <class T>
kernels::CellTable<T> finest_faces(ArrayStore<T>& store, const Problem& problem, const Boundaries& boundary,
                                   const LevelGrid& level, int axis) {
  const Discretisation& equation = problem.discretisation;
  const Box cells = level.around(finest_halo(problem) - 1);
  const Axes varies = Axes(equation.conductivity.terms.back().varies_along).set(axis);
  const auto [faces, table] =
      allocate_table(store, level.block, cells.with_range(axis, cells.lo[axis], cells.hi[axis] + 1), varies);

  Sampler sampler(equation.conductivity, problem.mesh, store.threads());
  const double factor = scale_of(problem) * equation.face_factor[axis];
  std::vector<double> samples;
  const auto set_on_host = [&, faces = faces](const Box& brick) {
    const Box around = brick.with_range(axis, brick.lo[axis] - 1, brick.hi[axis]);
    const Box sampled = Halo::uniform(1, level.axes).around(around);  // So that some of it lies inside the boundaries.
    samples.resize(sampled.volume());
    const View<double> material{samples.data(), ArrayShape::dense(sampled)};
    sample_material_around(sampler, problem.geometry, material);
    const Index stride = material.shape.strides()[axis];
    store.set_rows(faces, brick, [&](const Index3& first, std::span<T> row) {
      face_means(equation.face_mean, &material[first] - stride, &material[first], factor, row);
      for (Index x = 0; x < std::ssize(row) && !level.grid.periodic[axis]; ++x) {
        const Index index = first[axis] + (axis == 0 ? x : 0);
        if (index == 0 || index == level.grid.cells[axis]) {
          row[x] *= static_cast<T>(share_of_u(boundary[axis][index > 0].kind));
        }
      }
    });
  };

  const Box& all = faces.shape.box;
  Box on_gpu;  // Without the faces on a boundary.
  if (!store.is_on_host()) {
    on_gpu = level.grid.periodic[axis] ? all : all.intersect(all.with_range(axis, 1, level.grid.cells[axis]));
    if (on_gpu.empty() ||
        !GpuFormulas(problem.mesh, all).fill_faces(faces, on_gpu, equation, problem.geometry, axis, factor)) {
      on_gpu = {};
    }
  }
  for (const Box& rest : shell(all, on_gpu)) for_each_brick(rest, Index{1} << 17U, set_on_host);
  return table;
}

template <class T>
void set_forcing(ArrayStore<T>& store, const Problem& problem, const Boundaries& boundary, double time, double added,
                 const Box& cells, const View<T>& forcing) {
  const Coefficient& source = problem.discretisation.term;
  const double factor = scale_of(problem) * source.value_for(1);
  const double scaled_addition = scale_of(problem) * added;
  Sampler sampler(source.formula, problem.mesh, store.threads());
  std::vector<double> values;
  const auto set_chunk = [&](const Box& chunk) {
    values.resize(chunk.volume());
    const View<double> host{values.data(), ArrayShape::dense(chunk)};
    sampler.fill(host, chunk);
    for (double& value : values) value = factor * value + scaled_addition;
    for (int axis = 0; axis < problem.mesh.axes; ++axis) {
      for (const int side : {kernels::low_side, kernels::high_side}) {
        add_boundary_values(problem, boundary[axis][side], axis, side, time, host);
      }
    }
    store.write_doubles(forcing, host);
  };

  const auto write = [&](ProgramWriter& writer) {
    const int scaled =
        writer.operation(kernels::Opcode::multiply, {writer.number(factor), writer.formula(source.formula, {})});
    writer.operation(kernels::Opcode::add, {scaled, writer.number(scaled_addition)});
  };
  Box on_gpu = problem.geometry.away_from_boundaries(cells);
  if (store.is_on_host() || on_gpu.volume() <= 1 || !GpuFormulas(problem.mesh, cells).fill(forcing, on_gpu, write)) {
    on_gpu = {};
  }
  for (const Box& rest : shell(cells, on_gpu)) for_each_chunk(rest, set_chunk, (Index{1} << 16U) * store.threads());
}

template kernels::CellTable<float> finest_faces(ArrayStore<float>&, const Problem&, const Boundaries&, const LevelGrid&,
                                                int);
template kernels::CellTable<double> finest_faces(ArrayStore<double>&, const Problem&, const Boundaries&,
                                                 const LevelGrid&, int);
template void set_forcing(ArrayStore<float>&, const Problem&, const Boundaries&, double, double, const Box&,
                          const View<float>&);
template void set_forcing(ArrayStore<double>&, const Problem&, const Boundaries&, double, double, const Box&,
                          const View<double>&);

}  // namespace halox::app
