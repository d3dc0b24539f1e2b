#include "app/solver/arrays.hpp"

#include <atomic>
#include <cmath>

#include "app/chunks.hpp"
#include "kernels/cpu/parallel.hpp"

namespace halox::app {
namespace {

template <class Visit>
void for_each_cell_in_parallel(const Box& box, int threads, Visit visit) {
  const kernels::Runs runs(box);
  kernels::parallel_ranges(threads, runs.count(), [&](Index begin, Index end, int /*thread*/) {
    for (Index run = begin; run < end; ++run) for_each_cell(runs[run], visit);
  });
}

/// The coefficient's value where its formula does not vary.
template <class T>
T constant_of(const Coefficient& coefficient, const Mesh& mesh) {
  Sampler sampler(coefficient.formula, mesh, 1);
  const Samples sample = sampler.at_centres(Box::around({}));
  sampler.refuse_overflow<T>(sample, coefficient.transform);
  return static_cast<T>(coefficient.transform(sample.values.front()));
}

}  // namespace

template <class T>
Arrays<T>::Arrays(const Settings& settings, const Problem& problem, const Resources& resources, int rank, int depth)
    : mesh_(problem.mesh),
      threads_(resources.threads),
      device_(make_device(resources)),
      scheme_{problem.discretisation.stencil, problem.geometry,
              layout_of(problem, rank, depth, sizeof(T), resources.backend)} {
  const kernels::Layout& layout = scheme_.layout;
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {kernels::low_side, kernels::high_side}) {
      const Box ghosts = scheme_.geometry.wall_ghosts(layout.shape.box, axis, side);
      if (!ghosts.empty()) scheme_.wall_values[axis][side] = wall_values(settings.boundary[axis][side], axis, ghosts);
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

  fields_.resize(settings.fields.size());
  for (std::array<T*, 4>& arrays : fields_) {
    std::generate_n(arrays.begin(), arrays_per_field(scheme_.stencil, depth), [&] { return allocate_cells(); });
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
  if (!scheme_.stencil.has_two_levels()) return {arrays[0], arrays[1]};
  return {arrays[0], arrays[steps == 1 ? 1 : 2], arrays[1], arrays[3]};
}

template <class T>
void Arrays<T>::rotate(int steps) {
  const bool to_spares = scheme_.stencil.has_two_levels() && steps > 1;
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
void Arrays<T>::evaluate_faces(const Discretisation& discretisation, const Box& cells) {
  Sampler sampler(discretisation.conductivity, mesh_, threads_);
  const kernels::Geometry& geometry = scheme_.geometry;
  std::vector<T> host;
  for (int axis = 0; axis < mesh_.axes; ++axis) {
    T* const array = allocate_cells();
    scheme_.faces[axis] = array;
    for_each_chunk(cells.with_range(axis, cells.lo[axis], cells.hi[axis] + 1), [&](const Box& faces) {
      const Box beside = geometry.inside_walls(faces.with_range(axis, faces.lo[axis] - 1, faces.hi[axis]));
      const Samples samples = sampler.at_centres(beside);
      const kernels::CellTable<double> table = samples.table();
      host.resize(faces.volume());
      const View<T> values{host.data(), ArrayShape::dense(faces)};
      for_each_cell_in_parallel(faces, threads_, [&](const Index3& face) {
        Index3 below = face;  // On a wall, both are the inner cell.
        Index3 above = face;
        below[axis] = std::max(face[axis] - 1, beside.lo[axis]);
        above[axis] = std::min(face[axis], beside.hi[axis] - 1);
        values[face] = static_cast<T>(discretisation.face_factor[axis] * harmonic_mean(table[below], table[above]));
      });
      write(array, values);
    });
  }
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
  std::vector<T> host;
  for_each_chunk(box, [&](const Box& chunk) {
    const Samples samples = sampler.at_centres(chunk);
    const kernels::CellTable<double> table = samples.table();
    host.resize(chunk.volume());
    const View<T> values{host.data(), ArrayShape::dense(chunk)};
    std::atomic<bool> overflows = false;
    for_each_cell_in_parallel(chunk, threads_, [&](const Index3& cell) {
      values[cell] = static_cast<T>(coefficient.transform(table[cell]));
      if (!std::isfinite(values[cell])) overflows = true;
    });
    if (overflows) sampler.refuse_overflow<T>(samples, coefficient.transform);
    write(array, values);
  });
}

template <class T>
kernels::CellTable<T> Arrays<T>::wall_values(const WallSettings& wall, int axis, const Box& ghosts) {
  Sampler sampler(wall.value, mesh_, threads_);
  const Samples g = mirrors(wall.kind) ? sampler.on_wall(ghosts, axis) : sampler.at_centres(ghosts);
  sampler.refuse_overflow<T>(g, [](double value) { return 2 * value; });

  std::vector<T> values;
  values.reserve(g.values.size());
  for_each_cell(g.evaluated, [&](const Index3& ghost) {
    const Index to_mirror = std::abs(ghost[axis] - scheme_.geometry.mirror(axis, ghost[axis]));  // 2m - 1
    const double factor = wall_factor(wall.kind, to_mirror, mesh_.spacing[axis]);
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

template class Arrays<float>;
template class Arrays<double>;

}  // namespace halox::app
