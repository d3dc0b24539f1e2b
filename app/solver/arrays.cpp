#include "app/solver/arrays.hpp"

#include <atomic>
#include <cmath>

#include "app/common/chunks.hpp"
#include "app/model/harmonic_mean.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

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

/// Sets all of `values` to the material. Beyond a boundary, that is the value of the cell just inside.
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

}  // namespace

template <class T>
Arrays<T>::Arrays(const Problem& problem, const Resources& resources, int rank, int depth)
    : mesh_(problem.mesh),
      threads_(resources.threads),
      on_host_(resources.backend == BackendKind::cpu),
      device_(make_device(resources)),
      scheme_{problem.discretisation.stencil, problem.geometry,
              layout_of(problem, rank, depth, sizeof(T), resources.backend)} {
  const kernels::Layout& layout = scheme_.layout;
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const Box ghosts = scheme_.geometry.boundary_ghosts(layout.shape.box, axis, side);
      if (!ghosts.empty()) {
        scheme_.boundary_values[axis][side] = boundary_values(problem.boundary[axis][side], axis, ghosts);
      }
    }
  }

  const Coefficient& term = problem.discretisation.term;
  if (term.formula.varies_in_space()) {
    T* const array = allocate_cells();
    evaluate(array, scheme_.geometry.computed(layout.block, depth - 1), term);  // Deep halos compute ghosts too.
    scheme_.term = array;
  } else {
    scheme_.constant_term = constant_of<T>(term, mesh_);
  }

  if (scheme_.stencil.form == kernels::Form::flux) {
    evaluate_faces(problem.discretisation, scheme_.geometry.computed(layout.block, depth - 1));
  }

  fields_.resize(problem.fields.size());
  for (std::array<T*, 4>& arrays : fields_) {
    std::generate_n(arrays.begin(), arrays_per_field(scheme_.stencil, depth, !on_host_),
                    [&] { return allocate_cells(); });
  }
}

template <class T>
T* Arrays<T>::allocate(Index elements) {
  buffers_.push_back(device_->allocate(elements * Index{sizeof(T)}));
  return reinterpret_cast<T*>(buffers_.back().get());
}

template <class T>
kernels::Levels<T> Arrays<T>::levels(std::size_t field, int steps) const {
  const std::array<T*, 4>& arrays = fields_[field];
  if (on_host_ || !scheme_.stencil.has_two_levels()) return {arrays[0], arrays[1]};
  return {arrays[0], arrays[steps == 1 ? 1 : 2], arrays[1], arrays[3]};
}

template <class T>
void Arrays<T>::rotate(int steps) {
  if (on_host_ && steps % 2 == 0) return;
  const bool to_spares = !on_host_ && scheme_.stencil.has_two_levels() && steps > 1;
  for (auto& [now, before, spare, spare_before] : fields_) {
    std::swap(now, to_spares ? spare : before);
    if (to_spares) std::swap(before, spare_before);
  }
}

template <class T>
std::span<const Field> Arrays<T>::exchanged(int depth) {
  exchanged_.clear();
  for (const std::array<T*, 4>& arrays : fields_) {
    for (int level = 0; level < levels_exchanged(scheme_.stencil, depth); ++level) {
      exchanged_.emplace_back(view(arrays[level]));
    }
  }
  return exchanged_;
}

template <class T>
template <class Compute>
void Arrays<T>::set_rows(T* array, const Box& box, Compute compute) {
  std::vector<T> staged(on_host_ ? 0 : box.volume());
  const View<T> values = on_host_ ? view(array) : View<T>{staged.data(), ArrayShape::dense(box)};
  const kernels::Runs rows(box);
  kernels::parallel_ranges(threads_, rows.count(), [&](Index begin, Index end, int /*thread*/) {
    for (Index n = begin; n < end; ++n) {
      const Box row = rows[n];
      compute(row.lo, std::span(&values[row.lo], row.extent(0)));
    }
  });
  if (!on_host_) write(array, values);
}

template <class T>
void Arrays<T>::evaluate_faces(const Discretisation& discretisation, const Box& cells) {
  std::array<T*, 3> arrays{};
  for (int axis = 0; axis < mesh_.axes; ++axis) scheme_.faces[axis] = arrays[axis] = allocate_cells();
  Sampler sampler(discretisation.conductivity, mesh_, threads_);
  std::vector<double> samples;
  for_each_brick(cells, cells_that_stay_in_cache * threads_, [&](const Box& brick) {
    const Box around = Halo::uniform(1, mesh_.axes).around(brick);
    samples.resize(std::max<std::size_t>(samples.size(), around.volume()));
    const View<double> material{samples.data(), ArrayShape::dense(around)};
    sample_material_around(sampler, scheme_.geometry, material);
    const Index3 strides{1, material.shape.row_pitch, material.shape.plane_pitch};
    for (int axis = 0; axis < mesh_.axes; ++axis) {
      // A cell has its low face, so the last has one more above it.
      const Box faces =
          brick.with_range(axis, brick.lo[axis], brick.hi[axis] + (brick.hi[axis] == cells.hi[axis] ? 1 : 0));
      set_rows(arrays[axis], faces, [&](const Index3& first, std::span<T> row) {
        const std::size_t distinct = discretisation.conductivity.varies_along(0) ? row.size() : 1;
        const double* const above = &material[first];
        harmonic_means(above - strides[axis], above, discretisation.face_factor[axis], row.first(distinct));
        std::ranges::fill(row.subspan(distinct), T{row.front()});
      });
    }
  });
}

template <class T>
void Arrays<T>::evaluate(T* array, const Box& box, const Coefficient& coefficient) {
  if (!coefficient.formula.varies_in_space()) {
    std::array<T, sizeof(std::uint64_t) / sizeof(T)> word;
    word.fill(constant_of<T>(coefficient, mesh_));
    device_->fill(reinterpret_cast<std::byte*>(array - scheme_.layout.lead), scheme_.layout.elements * sizeof(T),
                  std::bit_cast<std::uint64_t>(word));
    return;
  }
  Sampler sampler(coefficient.formula, mesh_, threads_);
  for_each_chunk(box, [&](const Box& chunk) {
    const Samples samples = sampler.at_centres(chunk);
    const kernels::CellTable<double> table = samples.table();
    std::atomic<bool> overflows = false;
    set_rows(array, chunk, [&](const Index3& first, std::span<T> row) {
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
kernels::CellTable<T> Arrays<T>::boundary_values(const BoundaryCondition& condition, int axis, const Box& ghosts) {
  Sampler sampler(condition.value, mesh_, threads_);
  const Samples g = sampler.for_ghosts(ghosts, axis, condition.kind);
  sampler.refuse_overflow<T>(g, [](double value) { return 2 * value; });

  std::vector<T> values;
  values.reserve(g.values.size());
  for_each_cell(g.evaluated, [&](const Index3& ghost) {
    const Index to_mirror = std::abs(ghost[axis] - scheme_.geometry.mirror(axis, ghost[axis]));  // 2m - 1
    const double factor = boundary_factor(condition.kind, to_mirror, mesh_.spacing[axis]);
    values.push_back(static_cast<T>(factor * g.values[values.size()]));
  });

  const ArrayShape row = ArrayShape::dense({{}, {std::ssize(values), 1, 1}});
  T* const stored = allocate(std::ssize(values));
  device_->upload(View<T>{stored, row}, View<T>{values.data(), row}, row.box);
  return {stored, g.evaluated.lo, g.strides()};
}

template <class T>
void Arrays<T>::read(const T* array, const View<T>& host) {
  device_->download(host, view(const_cast<T*>(array)), host.shape.box);
}

template <class T>
void Arrays<T>::write(T* array, const View<T>& host) {
  device_->upload(view(array), host, host.shape.box);
}

template <class T>
void Arrays<T>::read_doubles(const T* array, const View<double>& host) {
  std::vector<T> cells(host.shape.box.volume());
  const View<T> dense{cells.data(), ArrayShape::dense(host.shape.box)};
  read(array, dense);
  for_each_cell(host.shape.box, [&](const Index3& cell) { host[cell] = dense[cell]; });
}

template <class T>
void Arrays<T>::write_doubles(T* array, const View<double>& host) {
  std::vector<T> cells(host.shape.box.volume());
  const View<T> dense{cells.data(), ArrayShape::dense(host.shape.box)};
  for_each_cell(host.shape.box, [&](const Index3& cell) { dense[cell] = static_cast<T>(host[cell]); });
  write(array, dense);
}

template class Arrays<float>;
template class Arrays<double>;

}  // namespace halox::app
