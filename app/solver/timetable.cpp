#include "app/solver/timetable.hpp"

#include "app/model/sampler.hpp"

namespace halox::app {
namespace {

auto memory_order(const Index3& cell) { return std::array{cell[2], cell[1], cell[0]}; }

/// Enough to make a page's turn cheap, and few enough to keep it small. The same on all ranks.
Index rows_for(const Problem& problem, int depth) {
  if (!problem.steps_differ()) return 0;
  const Box stored = problem.geometry.read(problem.largest_block(), depth);
  Index length = std::ssize(problem.sources) + problem.values_in_a_trace_row() + 1;
  for (std::size_t field = 0; field < problem.fields.size(); ++field) {
    for (int axis = 0; axis < 3; ++axis) {
      for (const BoundaryCondition& condition : problem.boundary_of(field)[axis]) {
        if (condition.value.varies_in_time()) {
          length += Sampler(condition.value, problem.mesh, 1).thinned(stored.with_range(axis, 0, 1)).volume();
        }
      }
    }
  }
  return std::max<Index>(std::min<Index>((Index{1} << 19U) / length, 1024), depth);
}

}  // namespace

std::vector<Index> receivers_in(const Box& block, const Problem& problem) {
  std::vector<Index> numbers;
  for (Index n = 0; n < std::ssize(problem.receivers); ++n) {
    if (block.contains(problem.receivers[n].cell)) numbers.push_back(n);
  }
  std::ranges::stable_sort(numbers, {}, [&](Index n) { return memory_order(problem.receivers[n].cell); });
  return numbers;
}

template <class T>
Timetable<T>::Timetable(ArrayStore<T>& store, const Problem& problem, int depth, kernels::Scheme<T>& scheme)
    : store_(store), problem_(problem), depth_(depth), rows_(rows_for(problem, depth)) {
  add_boundaries(scheme);
  add_sources(scheme);
  if (store.is_on_host() || !problem.system().is_prebuilt()) add_uniforms(scheme);  // For the evaluator, or NVRTC.
  for (const Index number : receivers_in(scheme.layout.block, problem)) {
    scheme.receivers.push_back({problem.receivers[number].cell, std::ssize(scheme.receivers)});
  }
  const Index length = std::ssize(scheme.receivers) * std::ssize(problem.fields);
  scheme.traces = traces_ = {store.allocate(rows_ * length), length};
}

template <class T>
kernels::StepRows<T> Timetable<T>::add_input(Index length, bool varies, const Compute& compute) {
  if (varies) return inputs_.emplace_back(Input{{store_.allocate(rows_ * length), length}, compute}).rows;
  std::vector<T> row(length);
  compute(0, row);
  T* const stored = store_.allocate(length);
  store_.write(stored, row);
  return {stored, 0};
}

template <class T>
kernels::CellTable<T> Timetable<T>::add_boundary(const BoundaryCondition& condition, int axis, const Box& ghosts) {
  const auto compute = [this, &condition, axis, ghosts](Index step, std::span<T> row) {
    Sampler sampler(condition.value, problem_.mesh, store_.threads(), problem_.time_at(step));
    const Samples g = sampler.for_ghosts(ghosts, axis, condition.kind);
    sampler.refuse_overflow<T>(g, [](double value) { return 2 * value; });
    std::size_t n = 0;
    for_each_cell(g.evaluated, [&](const Index3& ghost) {
      const Index to_mirror = std::abs(ghost[axis] - problem_.geometry.mirror(axis, ghost[axis]));  // 2m - 1
      row[n] = static_cast<T>(boundary_factor(condition.kind, to_mirror, problem_.mesh.spacing[axis]) * g.values[n]);
      ++n;
    });
  };
  const Samples shape = Sampler(condition.value, problem_.mesh, 1).for_ghosts(ghosts, axis, condition.kind);
  const kernels::StepRows<T> rows = add_input(std::ssize(shape.values), condition.value.varies_in_time(), compute);
  return {rows.data, shape.evaluated.lo, shape.strides(), rows.length};
}

template <class T>
void Timetable<T>::add_boundaries(kernels::Scheme<T>& scheme) {
  for (std::size_t field = 0; field < problem_.fields.size(); ++field) {
    const kernels::Geometry& geometry = problem_.field_geometries[field];
    const std::size_t alike = problem_.first_with_boundary_of(field);
    auto& values =
        scheme.boundaries.emplace_back(alike < field ? scheme.boundaries[alike] : kernels::BoundaryTables<T>{});
    for (int axis = 0; axis < 3 && alike == field && !problem_.solver; ++axis) {  // A solve takes them into b.
      for (const int side : {kernels::low_side, kernels::high_side}) {
        const Box ghosts = geometry.boundary_ghosts(geometry.readable(scheme.layout.shape.box), axis, side);
        if (!ghosts.empty()) values[axis][side] = add_boundary(problem_.boundary_of(field)[axis][side], axis, ghosts);
      }
    }
  }
}

template <class T>
void Timetable<T>::add_sources(kernels::Scheme<T>& scheme) {
  const Mesh& mesh = problem_.mesh;
  const Box stored = scheme.geometry.inside_boundaries(scheme.layout.shape.box);
  std::vector<const PointSource*> mine;
  scheme.sources.resize(problem_.fields.size());
  for (const PointSource& source : problem_.sources) {
    if (problem_.solver) break;  // A solve takes them into b.
    Index3 first{};              // Of its periodic images, if it has one among the stored cells.
    Box images;
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = stored.lo[axis] + kernels::wrap(source.cell[axis] - stored.lo[axis], mesh.grid.cells[axis]);
      images.hi[axis] = kernels::divide_up(stored.hi[axis] - first[axis], mesh.grid.cells[axis]);
    }
    for_each_cell(images, [&](Index3 image) {
      for (int axis = 0; axis < 3; ++axis) image[axis] = first[axis] + image[axis] * mesh.grid.cells[axis];
      scheme.sources[source.field].push_back({image, std::ssize(mine)});
    });
    if (!images.empty()) mine.push_back(&source);
  }
  for (kernels::PointCells& points : scheme.sources) {
    std::ranges::sort(points, {}, [](const kernels::PointCell& point) { return memory_order(point.cell); });
  }
  scheme.amounts = add_input(std::ssize(mine), !mine.empty(), [this, mine](Index step, std::span<T> row) {
    std::ranges::transform(mine, row.begin(), [&](const PointSource* source) {
      return static_cast<T>(source->amount(problem_.mesh, step, problem_.time_at(step), problem_.precision));
    });
  });
}

template <class T>
void Timetable<T>::add_uniforms(kernels::Scheme<T>& scheme) {
  const std::vector<Formula>& uniforms = problem_.program->uniforms;
  const auto compute = [this, &uniforms](Index step, std::span<T> row) {
    std::ranges::transform(uniforms, row.begin(), [&](const Formula& formula) {
      if (!formula.varies_in_time()) return static_cast<T>(formula.terms.back().number);
      return static_cast<T>(Evaluator(formula, problem_.mesh, problem_.time_at(step)).at({}));
    });
  };
  scheme.uniforms = add_input(std::ssize(uniforms), problem_.system().has_varying_uniforms, compute);
}

template <class T>
void Timetable<T>::start_at(Index step) {
  first_ = end_ = first_not_kept_ = step;
  kept_.clear();
}

template <class T>
void Timetable<T>::turn_to(Index step, int steps) {
  keep_traces(step);
  // On a short page, rows past this round would mostly be computed twice.
  const Index wanted = step < problem_.steps ? problem_.steps - step : rows_;
  const Index rows = rows_ > 4 * depth_ ? std::clamp<Index>(wanted, steps, rows_) : steps;
  const Index last = std::max<Index>(problem_.steps - 1, 0);  // Benchmarks and the test of stability go on past it.
  std::vector<T> page;
  for (const auto& [stored, compute] : inputs_) {
    page.resize(rows * stored.length);
    for (Index row = 0; row < rows; ++row) {
      compute(std::min(step + row, last), std::span(page).subspan(row * stored.length, stored.length));
    }
    store_.write(stored.data, page);
  }
  first_ = step;
  end_ = step + rows;
}

template <class T>
void Timetable<T>::keep_traces(Index step) {
  std::vector<T> rows((step - first_not_kept_) * traces_.length);
  store_.read(traces_[first_not_kept_ - first_], rows);
  kept_.insert(kept_.end(), rows.begin(), rows.end());
  first_not_kept_ = step;
}

template <class T>
std::vector<double> Timetable<T>::take_traces(Index step) {
  keep_traces(step);
  return std::exchange(kept_, {});
}

template class Timetable<float>;
template class Timetable<double>;

}  // namespace halox::app
