#include "app/solver/coefficients.hpp"

#include <atomic>

#include "app/common/chunks.hpp"
#include "app/model/face_mean.hpp"
#include "app/model/gpu_formulas.hpp"
#include "app/model/sampler.hpp"

namespace halox::app {
namespace {

/// The coefficient's value where its formula does not vary.
template <class T>
T constant_of(const Coefficient& coefficient, const Mesh& mesh) {
  Sampler sampler(coefficient.formula, mesh, 1);
  const Samples sample = sampler.at_centres(Box::around({}));
  sampler.refuse_overflow<T>(sample, std::bind_front(&Coefficient::value_for, coefficient));
  return static_cast<T>(coefficient.value_for(sample.values.front()));
}

constexpr Index cells_that_stay_in_cache = Index{1} << 17U;  // Of one thread.

template <class T>
void add_faces(ArrayStore<T>& store, const Problem& problem, const Box& cells, kernels::Scheme<T>& scheme) {
  const Discretisation& discretisation = problem.discretisation;
  const int axes = problem.mesh.axes;
  std::array<View<T>, 3> arrays{};
  for (int axis = 0; axis < axes; ++axis) {
    arrays[axis] = store.allocate(scheme.layout);
    scheme.tables.push_back(as_table(arrays[axis], Axes().set()));
  }
  const auto fill_on_gpu = [&](int axis) {
    return axis >= axes || GpuFormulas(problem.mesh, cells)
                               .fill_faces(arrays[axis], cells.with_range(axis, cells.lo[axis], cells.hi[axis] + 1),
                                           discretisation, scheme.geometry, axis, discretisation.face_factor[axis]);
  };
  if (!store.is_on_host() && std::ranges::all_of(std::array{0, 1, 2}, fill_on_gpu)) return;

  Sampler sampler(discretisation.conductivity, problem.mesh, store.threads());
  std::vector<double> samples;
  for_each_brick(cells, cells_that_stay_in_cache * store.threads(), [&](const Box& brick) {
    const Box around = Halo::uniform(1, axes).around(brick);
    samples.resize(std::max<std::size_t>(samples.size(), around.volume()));
    const View<double> material{samples.data(), ArrayShape::dense(around)};
    sample_material_around(sampler, scheme.geometry, material);
    const Index3 strides = material.shape.strides();
    for (int axis = 0; axis < axes; ++axis) {
      // A cell has its low face, so the last has one more above it.
      const Box faces =
          brick.with_range(axis, brick.lo[axis], brick.hi[axis] + (brick.hi[axis] == cells.hi[axis] ? 1 : 0));
      store.set_rows(arrays[axis], faces, [&](const Index3& first, std::span<T> row) {
        const std::size_t distinct = discretisation.conductivity.varies_along(0) ? row.size() : 1;
        const double* const above = &material[first];
        face_means(discretisation.face_mean, above - strides[axis], above, discretisation.face_factor[axis],
                   row.first(distinct));
        std::ranges::fill(row.subspan(distinct), T{row.front()});
      });
    }
  });
}

/// One cell thick along the axes that its formula does not use. It may hold values that are not finite, as 1/c does
/// where a condition leaves it out; but no coefficient may.
template <class T>
kernels::CellTable<T> table_of(ArrayStore<T>& store, const Problem& problem, const Formula& formula,
                               const kernels::Layout& of_fields) {
  Sampler sampler(formula, problem.mesh, store.threads());
  const Box box = sampler.thinned(of_fields.shape.box);
  const kernels::Layout layout =
      box == of_fields.shape.box
          ? of_fields
          : kernels::Layout(formula.varies_along(0) ? of_fields.block : box, box, sizeof(T), kernels::cache_line_bytes);
  const View<T> table = store.allocate(layout);
  const kernels::CellTable<T> whole = as_table(table, formula.terms.back().varies_along);
  if (!store.is_on_host() && GpuFormulas(problem.mesh, box).fill(table, box, Coefficient{formula})) return whole;

  std::vector<double> values;
  for_each_chunk(box, [&](const Box& chunk) {
    values.resize(chunk.volume());
    const View<double> host{values.data(), ArrayShape::dense(chunk)};
    sampler.fill_unchecked(host, chunk);
    const bool all_fit = std::ranges::all_of(values, [](double value) { return std::isfinite(static_cast<T>(value)); });
    for (std::size_t n = 0; !all_fit && n < problem.coefficients.size(); ++n) {
      Sampler coefficient(problem.coefficients[n].formula, problem.mesh, store.threads());
      coefficient.refuse_overflow<T>(coefficient.at_centres(problem.geometry.inside_boundaries(chunk)),
                                     std::identity());
    }
    store.write_doubles(table, host);
  });
  return whole;
}

}  // namespace

void sample_material_around(Sampler& material, const kernels::Geometry& geometry, const View<double>& values) {
  const Box inside = geometry.inside_boundaries(values.shape.box);
  material.fill(values, inside);
  for (const Box& ghosts : shell(values.shape.box, inside)) {
    for_each_cell(ghosts, [&](const Index3& ghost) {
      Index3 inner{};
      for (int axis = 0; axis < 3; ++axis) inner[axis] = std::clamp(ghost[axis], inside.lo[axis], inside.hi[axis] - 1);
      values[ghost] = values[inner];
    });
  }
}

template <class T>
void evaluate_into(ArrayStore<T>& store, const kernels::Layout& layout, T* array, const Box& box,
                   const Coefficient& coefficient, const Mesh& mesh) {
  if (!coefficient.formula.varies_in_space()) {
    std::array<T, sizeof(std::uint64_t) / sizeof(T)> word;
    word.fill(constant_of<T>(coefficient, mesh));
    store.device().fill(reinterpret_cast<std::byte*>(array - layout.lead), layout.elements * sizeof(T),
                        std::bit_cast<std::uint64_t>(word));
    return;
  }
  if (!store.is_on_host() && GpuFormulas(mesh, box).fill(View<T>{array, layout.shape}, box, coefficient)) return;

  Sampler sampler(coefficient.formula, mesh, store.threads());
  for_each_chunk(box, [&](const Box& chunk) {
    const Samples samples = sampler.at_centres(chunk);
    const kernels::CellTable<double> table = samples.table();
    std::atomic<bool> overflows = false;
    store.set_rows({array, layout.shape}, chunk, [&](const Index3& first, std::span<T> row) {
      const double* const values = &table[first];
      const std::size_t distinct = table.stride[0] == 0 ? 1 : row.size();
      for (std::size_t x = 0; x < distinct; ++x) row[x] = static_cast<T>(coefficient.value_for(values[x]));
      if (!are_finite<T>(row.first(distinct))) overflows = true;
      std::ranges::fill(row.subspan(distinct), T{row.front()});
    });
    if (overflows) sampler.refuse_overflow<T>(samples, std::bind_front(&Coefficient::value_for, coefficient));
  });
}

template <class T>
void add_tables(ArrayStore<T>& store, const Problem& problem, int depth, kernels::Scheme<T>& scheme) {
  const SystemProgram& program = *problem.program;
  for (const Formula& formula : program.tables) {
    scheme.tables.push_back(table_of(store, problem, formula, scheme.layout));
  }
  const Box cells = scheme.geometry.computed(scheme.layout.block, depth - 1);  // Deep halos compute ghosts too.
  if (program.term) {
    const View<T> array = store.allocate(scheme.layout);
    evaluate_into(store, scheme.layout, array.data, cells, *program.term, problem.mesh);
    scheme.tables.push_back(as_table(array, Axes().set()));
  }
  if (program.has_faces) add_faces(store, problem, cells, scheme);
}

template void evaluate_into(ArrayStore<float>&, const kernels::Layout&, float*, const Box&, const Coefficient&,
                            const Mesh&);
template void add_tables(ArrayStore<float>&, const Problem&, int, kernels::Scheme<float>&);
template void evaluate_into(ArrayStore<double>&, const kernels::Layout&, double*, const Box&, const Coefficient&,
                            const Mesh&);
template void add_tables(ArrayStore<double>&, const Problem&, int, kernels::Scheme<double>&);

}  // namespace halox::app
