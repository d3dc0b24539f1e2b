#include "app/solver/arrays.hpp"

#include <atomic>
#include <cmath>

#include "kernels/cpu/parallel.hpp"

namespace halox::app {
namespace {

template <class T>
void refuse_overflow(const Sampler& sampler, const Samples& samples, const std::function<double(double)>& transform) {
  sampler.refuse_if(
      samples, [&](double value) { return !std::isfinite(static_cast<T>(transform(value))); },
      "that is too large for the run's precision");
}

/// The coefficient's value where its formula does not vary.
template <class T>
T constant_of(const Coefficient& coefficient, const Mesh& mesh) {
  Sampler sampler(coefficient.formula, mesh, 1);
  const Samples sample = sampler.at_centres(Box::around({}));
  refuse_overflow<T>(sampler, sample, coefficient.transform);
  return static_cast<T>(coefficient.transform(sample.values.front()));
}

}  // namespace

template <class T>
Arrays<T>::Arrays(const Settings& settings, const Problem& problem, const Resources& resources, int rank, int depth)
    : mesh_(problem.mesh),
      threads_(resources.threads),
      device_(resources.backend == BackendKind::cuda ? kernels::make_cuda_device()
                                                     : kernels::make_cpu_device(threads_)),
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

  for (std::size_t field = 0; field < settings.fields.size(); ++field) {
    levels_.push_back({allocate_cells(), allocate_cells()});
    exchanged_.emplace_back(view(levels_.back().current));
  }
}

template <class T>
T* Arrays<T>::allocate(Index elements) {
  buffers_.push_back(device_->allocate(elements * Index{sizeof(T)}));
  return reinterpret_cast<T*>(buffers_.back().get());
}

template <class T>
void Arrays<T>::rotate() {
  for (std::size_t field = 0; field < levels_.size(); ++field) {
    std::swap(levels_[field].current, levels_[field].next);
    exchanged_[field] = view(levels_[field].current);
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
    const kernels::Runs runs(chunk);
    std::atomic<bool> overflows = false;
    kernels::parallel_ranges(threads_, runs.count(), [&](Index begin, Index end, int /*thread*/) {
      for (Index run = begin; run < end; ++run) {
        for_each_cell(runs[run], [&](const Index3& cell) {
          values[cell] = static_cast<T>(coefficient.transform(table[cell]));
          if (!std::isfinite(values[cell])) overflows = true;
        });
      }
    });
    if (overflows) refuse_overflow<T>(sampler, samples, coefficient.transform);
    write(array, values);
  });
}

template <class T>
kernels::CellTable<T> Arrays<T>::wall_values(const WallSettings& wall, int axis, const Box& ghosts) {
  Sampler sampler(wall.value, mesh_, threads_);
  const Samples g = mirrors(wall.kind) ? sampler.on_wall(ghosts, axis) : sampler.at_centres(ghosts);
  refuse_overflow<T>(sampler, g, [](double value) { return 2 * value; });

  std::vector<T> values;
  values.reserve(g.values.size());
  for_each_cell(g.evaluated, [&](const Index3& ghost) {
    const Index to_mirror = std::abs(ghost[axis] - scheme_.geometry.mirror(axis, ghost[axis]));  // 2m - 1
    double factor = 1;
    if (wall.kind == kernels::WallKind::dirichlet) factor = 2;
    if (wall.kind == kernels::WallKind::neumann) factor = static_cast<double>(to_mirror) * mesh_.spacing[axis];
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
