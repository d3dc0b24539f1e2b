#include "app/solver/integrals.hpp"

#include "app/common/chunks.hpp"
#include "app/model/sampler.hpp"
#include "kernels/reduce/cpu/row_sums.hpp"

namespace halox::app {
namespace {

using kernels::BinnedSum;

constexpr Index cells_in_a_brick = Index{1} << 16U;  // Of one thread. It stays in the cache.

/// Fills `wanted`, whose ghosts beyond a boundary get the values of that time.
void read_with_boundaries(const Problem& problem, std::size_t field, const FieldView& view, double time,
                          const View<double>& wanted) {
  kernels::Geometry geometry = problem.field_geometries[field];
  geometry.reach.corners = true;
  const Box& box = wanted.shape.box;
  const Box whole = geometry.with_mirrors(box);
  const Box inside = geometry.inside_boundaries(whole);
  if (inside == box) return view.read(wanted);

  std::vector<double> values(whole.volume());
  const View<double> u{values.data(), ArrayShape::dense(whole)};
  if (!inside.empty()) view.read({&u[inside.lo], {inside, u.shape.row_pitch, u.shape.plane_pitch}});
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const Box ghosts = geometry.boundary_ghosts(whole, axis, side).intersect(whole);
      if (ghosts.empty()) continue;
      const BoundaryCondition& condition = problem.boundary_of(field)[axis][side];
      std::vector<double> given(ghosts.volume());
      const View<double> g{given.data(), ArrayShape::dense(ghosts)};
      Sampler(condition.value, problem.mesh, 1, time)
          .fill_unchecked(g, ghosts, mirrors(condition.kind) ? std::optional(axis) : std::nullopt);
      for_each_cell(ghosts, [&](const Index3& ghost) {
        Index3 mirror = ghost;
        if (mirrors(condition.kind)) mirror[axis] = geometry.mirror(axis, ghost[axis]);
        const double factor =
            boundary_factor(condition.kind, std::abs(ghost[axis] - mirror[axis]), problem.mesh.spacing[axis]);
        u[ghost] = kernels::ghost_value(condition.kind, factor * g[ghost], &u[mirror]);
      });
    }
  }
  for_each_cell(box, [&](const Index3& cell) { wanted[cell] = u[cell]; });
}

Formula reading(Formula formula, const std::vector<std::shared_ptr<const GridData>>& fields) {
  for (Term& term : formula.terms) {
    if (term.kind == Term::Kind::field) term.data = fields[term.number_in_list];
  }
  return formula;
}

/// Of the values, and of their magnitudes.
void add_sums(Sampler& sampler, const Box& brick, std::vector<double>& values, std::span<BinnedSum> sums) {
  static const auto sum_of = kernels::row_sums<double>("").sum;
  values.resize(brick.volume());
  sampler.fill_unchecked({values.data(), ArrayShape::dense(brick)}, brick);
  for (BinnedSum& sum : sums) {
    for (Index first = 0; first < brick.volume(); first += kernels::Patch::max_cells) {
      const Index length = std::min(brick.volume() - first, kernels::Patch::max_cells);
      sum = sum + sum_of({}, &values[first], nullptr, {length}, sum.top);
    }
    for (double& value : values) value = std::abs(value);
  }
}

std::vector<BinnedSum> sums_on_host(const Problem& problem, const Box& block, int threads,
                                    const std::vector<FieldView>& fields, double time) {
  std::vector<std::shared_ptr<const GridData>> data;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    data.push_back(std::make_shared<const GridData>(GridData{
        [&, field](const View<double>& cells) { read_with_boundaries(problem, field, fields[field], time, cells); }}));
  }
  std::vector<BinnedSum> sums(2 * problem.integrals.size());
  std::vector<double> values;
  for (std::size_t n = 0; n < problem.integrals.size(); ++n) {
    const Formula formula = reading(problem.integrals[n].formula, data);
    Sampler sampler(formula, problem.mesh, threads, time);
    for_each_brick(block, cells_in_a_brick * threads,
                   [&](const Box& brick) { add_sums(sampler, brick, values, std::span(sums).subspan(2 * n, 2)); });
  }
  return sums;
}

}  // namespace

std::vector<Integral> integrals_of(const Job& job, const Problem& problem, int threads, const FieldViews& fields,
                                   GpuIntegrals* on_gpu, Index step) {
  const double time = problem.time_at(step);
  std::vector<BinnedSum> sums;
  job.together([&] {
    if (on_gpu != nullptr) {
      std::vector<Field> arrays;
      for (const FieldView& field : fields.current) arrays.push_back(field.on_gpu());
      sums = on_gpu->sums(arrays, fields.stream(), time).value_or(sums);
    }
    if (sums.empty()) {
      sums = sums_on_host(problem, problem.decomposition.block(job.rank()), threads, fields.current, time);
    }
  });
  job.add_up(std::span(sums));

  const auto [dx, dy, dz] = problem.mesh.spacing;
  std::vector<Integral> integrals;
  for (std::size_t n = 0; n < sums.size(); n += 2) {
    integrals.push_back({sums[n].value() * (dx * dy * dz), sums[n + 1].value() * (dx * dy * dz)});
  }
  return integrals;
}

}  // namespace halox::app
