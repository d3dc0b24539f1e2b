#include "app/solver/implicit/hierarchy.hpp"

#include "app/solver/implicit/finest_level.hpp"

namespace halox::app {
namespace {

/// A value for each index of [begin, end) along one axis.
template <class Value, class Compute>
kernels::CellTable<Value> table_along(ArrayStore<Value>& store, int axis, Index begin, Index end, Compute value_at) {
  std::vector<Value> values;
  for (Index index = begin; index < end; ++index) values.push_back(static_cast<Value>(value_at(index)));
  Value* const stored = store.allocate(std::ssize(values));
  store.write(stored, values);
  kernels::CellTable<Value> table{stored};
  table.first[axis] = begin;
  table.stride[axis] = 1;
  return table;
}

template <class T>
class HierarchyBuilder {
 public:
  HierarchyBuilder(Workspace<T>& work, const Boundaries& boundary) : work_(work), boundary_(boundary) {}

  std::vector<Level<T>> build() {
    for (const LevelGrid& grid : levels_of(problem_, job_.rank())) {
      levels_.push_back({grid});
      splits_.push_back(Decomposition::gather(job_.world(), grid.grid, grid.block));
    }
    work_.costs.resize(levels_.size());
    for (std::size_t n = 0; n < levels_.size(); ++n) {
      work_.costs[n].cells = levels_[n].grid.cells;
      work_.costs[n].ranks = job_.total(levels_[n].block.empty() ? 0 : 1);
    }
    job_.together([&] {
      for (std::size_t n = 0; n < levels_.size(); ++n) allocate(n);
      for (std::size_t n = 0; n + 1 < levels_.size(); ++n) link_to_next(n);
      for (int axis = 0; axis < axes_; ++axis) {
        levels_[0].matrix.faces[axis] = finest_faces(work_.store, problem_, boundary_, levels_[0], axis);
      }
    });
    for (std::size_t n = 1; n < levels_.size(); ++n) coarsen_faces(n);
    return std::move(levels_);
  }

 private:
  /// In finest cells.
  [[nodiscard]] double width_of(const LevelGrid& level, int axis, Index index) const {
    const Index start = kernels::wrap(index, level.grid.cells[axis]) * level.width[axis];
    return static_cast<double>(std::min(level.width[axis], problem_.mesh.grid.cells[axis] - start));
  }

  /// The distance across a face, between cell centres or to a boundary value. A fixed value is half a cell outside.
  [[nodiscard]] double distance_across(const LevelGrid& level, int axis, Index face) const {
    const Index cells = level.grid.cells[axis];
    if (problem_.mesh.grid.periodic[axis] || (face > 0 && face < cells)) {
      return (width_of(level, axis, face - 1) + width_of(level, axis, face)) / 2;
    }
    const bool is_fixed = boundary_[axis][face > 0].kind == kernels::BoundaryKind::fixed;
    return (width_of(level, axis, std::min(face, cells - 1)) + (is_fixed ? 1 : 0)) / 2;
  }

  void allocate(std::size_t n) {
    Level<T>& level = levels_[n];
    const kernels::Layout layout =
        n == 0 ? work_.finest
               : kernels::Layout(level.block, level.stored(level_halo + 1), sizeof(T), kernels::cache_line_bytes);
    const auto vector = [&] { return work_.store.allocate(layout).data; };
    level.matrix = {.axes = axes_, .shape = layout.shape};
    level.b = vector();
    level.x = {problem_.solver->uses_multigrid ? vector() : nullptr, vector()};
    if (n + 1 < levels_.size() && work_.costs[n + 1].ranks < work_.costs[n].ranks) level.carrier = vector();

    const double density = problem_.dt ? scale_of(problem_) : 0;
    Axes uneven;
    for (const int axis : {1, 2}) uneven[axis] = density > 0 && problem_.mesh.grid.cells[axis] % level.width[axis] != 0;
    const auto [mass, table] = allocate_table(work_.store, level.block, layout.shape.box, uneven);
    work_.store.set_rows(mass, mass.shape.box, [&](const Index3& first, std::span<T> row) {
      const double per_width = density * width_of(level, 1, first[1]) * width_of(level, 2, first[2]);
      for (Index x = 0; x < std::ssize(row); ++x) row[x] = static_cast<T>(per_width * width_of(level, 0, first[0] + x));
    });
    level.matrix.mass = table;
  }

  void link_to_next(std::size_t n) {
    Level<T>& fine = levels_[n];
    const Level<T>& coarse = levels_[n + 1];
    const Box cells = fine.around(level_halo);
    for (int axis = 0; axis < 3; ++axis) {
      const Index period = fine.grid.cells[axis];
      const Index ratio = fine.to_next.ratio[axis];
      const auto places = [&](const ArrayShape& shape, auto index_of) {
        const Index pitch = shape.strides()[axis];
        return table_along(work_.index_store, axis, cells.lo[axis], cells.hi[axis], [&](Index cell) {
          return (index_of(cell, kernels::wrap(cell, period)) - shape.box.lo[axis]) * pitch;
        });
      };
      fine.parent_places[axis] = places(coarse.matrix.shape, [&](Index cell, Index wrapped) {
        return wrapped / ratio + (coarse.grid.periodic[axis] ? (cell - wrapped) / period * coarse.grid.cells[axis] : 0);
      });
      fine.first_child_places[axis] =
          places(fine.matrix.shape, [&](Index cell, Index wrapped) { return cell - wrapped % ratio; });
    }

    const auto carried = [&](std::size_t level, T* array, Index width) {
      return with_halo(levels_[level].view(array), splits_[level], job_.rank(), Halo::uniform(width, axes_));
    };
    fine.exchange_down = work_.plan_exchange({carried(n, fine.b, level_halo)});
    fine.exchange_up = work_.plan_exchange({carried(n, fine.smoothed(), level_halo),
                                            fine.carrier != nullptr ? carried(n, fine.carrier, level_halo + 1)
                                                                    : carried(n + 1, coarse.solution(), level_halo)});
  }

  /// Each rank works out its own, and gets those of its halo by an exchange.
  void coarsen_faces(std::size_t n) {
    const Level<T>& fine = levels_[n - 1];
    Level<T>& coarse = levels_[n];
    std::vector<DistributedField> carried;
    job_.together([&] {
      for (int axis = 0; axis < axes_; ++axis) {
        const Decomposition split = splits_[n].staggered(axis);
        const Box own = split.block(job_.rank());
        const auto [faces, table] =
            allocate_table(work_.store, coarse.block, coarse.stored(level_halo + 1), Axes().set());
        const bool joins_a_cell_to_itself = problem_.mesh.grid.periodic[axis] && coarse.grid.cells[axis] == 1;
        const kernels::CellTable<T> factors =
            table_along(work_.store, axis, own.lo[axis], own.hi[axis], [&](Index face) {
              if (joins_a_cell_to_itself) return 0.0;
              return distance_across(fine, axis, fine.to_next.first_child(axis, face)) /
                     distance_across(coarse, axis, face);
            });
        work_.run(n, coarse.block,
                  {{kernels::FaceCoarsening<T>{fine.to_next, axis, factors, fine.matrix.faces[axis], faces}, own}});
        coarse.matrix.faces[axis] = table;
        carried.push_back(with_halo(faces, split, job_.rank(), Halo::uniform(level_halo + 1, axes_)));
      }
    });
    const Options plain{
        .memory = work_.store.is_on_host() ? Memory::host : Memory::device, .method = "p2p", .buffers = Buffers::host};
    Exchange exchange = guarded_exchange(job_, work_.watchdog, carried, plain);
    exchange.run(arrays_of(carried), work_.stream());
    work_.finish();
  }

  Workspace<T>& work_;
  const Boundaries& boundary_;
  const Job& job_ = work_.job;
  const Problem& problem_ = work_.problem;
  int axes_ = problem_.mesh.axes;
  std::vector<Level<T>> levels_;
  std::vector<Decomposition> splits_;
};

}  // namespace

template <class T>
std::vector<Level<T>> build_hierarchy(Workspace<T>& work, const Boundaries& boundary) {
  return HierarchyBuilder<T>(work, boundary).build();
}

template std::vector<Level<float>> build_hierarchy(Workspace<float>&, const Boundaries&);
template std::vector<Level<double>> build_hierarchy(Workspace<double>&, const Boundaries&);

}  // namespace halox::app
