// The tiles of the fused kernel, which overlap, and the part that each of their threads plays.
#pragma once

#include "kernels/stage/cuda/sweep_kernel.cuh"

namespace halox::kernels {

constexpr int max_fused_threads = 512;

template <class T>
struct FusedArguments {
  Pass<T> pass;
  Box inside;  ///< The cells inside the boundaries. Along a periodic axis it ends beyond all that is stored.
  std::array<std::array<BoundaryKind, 2>, 3> boundaries;
  BoundaryTables<T> boundary_values;
  Tiling tiling{};
};

/// A boundary along a thread's column.
template <class T>
struct ColumnBoundary {
  BoundaryKind kind = BoundaryKind::periodic;
  const T* values = nullptr;
  Index stride = 0;
};

/// Planes count from the first that the tile stores.
template <class T>
struct FusedColumn {
  Index3 first;
  int planes;
  int inside_begin;  ///< The planes inside the boundaries, as far as they matter to this tile.
  int inside_end;
  int row_threads;
  int reads_around;  ///< The thread whose neighbours in the tile are those of `first`.
  bool stores;
  ColumnBoundary<T> ghost_of;  ///< For a thread just beyond a boundary. Its `first` is the ghost's mirror.
};

/// A thread without a cell of its own takes the nearest, so that all can run the same code.
template <int BorderX, int BorderY, class T>
__device__ FusedColumn<T> fused_column(const FusedArguments<T>& arguments) {
  const TiledBox& box = arguments.tiling.boxes[arguments.tiling.box_number()];
  const Box& inside = arguments.inside;
  const Int3 thread = box.thread();
  const Int3 tile = box.tile(blockIdx.x);
  const Index3 corner{box.lo[0] + Index{tile[0]} * box.tile_cells[0], box.lo[1] + Index{tile[1]} * box.tile_cells[1],
                      box.lo[2] + Index{tile[2]} * box.march};
  const int planes = min(box.march, box.planes - tile[2] * box.march);
  FusedColumn<T> column{.first = corner,
                        .planes = planes,
                        .inside_begin = static_cast<int>(std::max<Index>(inside.lo[2] - corner[2], -BorderX - 1)),
                        .inside_end = static_cast<int>(std::min<Index>(inside.hi[2] - corner[2], planes + BorderX + 1)),
                        .row_threads = static_cast<int>(box.threads_x.value()),
                        .stores = thread[2] == 0};
  std::array<int, 2> moved{};
  unroll<BorderY == 0 ? 1 : 2>([&](auto each) {
    constexpr int axis = decltype(each)::value;
    constexpr int border = axis == 0 ? BorderX : BorderY;
    const Index box_end = box.lo[axis] + (axis == 0 ? box.length : box.rows);
    const auto cells = static_cast<int>(std::min<Index>(box.tile_cells[axis], box_end - corner[axis]));
    const auto begin = static_cast<int>(std::max<Index>(inside.lo[axis] - corner[axis], -border));
    const auto end = static_cast<int>(std::min<Index>(inside.hi[axis] - corner[axis], cells + border));
    const int own = thread[axis] - border;
    const int nearest = min(max(own, begin), end - 1);
    moved[axis] = own - nearest;
    column.first[axis] += nearest;
    column.stores = column.stores && own >= 0 && own < cells;
    const int within_the_ring = min(max(nearest + border, 1), box.tile_cells[axis] + 2 * border - 2);
    column.reads_around += within_the_ring * (axis == 0 ? 1 : column.row_threads);
  });

  const Index3 own{column.first[0] + moved[0], column.first[1] + moved[1], column.first[2]};
  if (abs(moved[0]) + abs(moved[1]) == 1 && !inside.contains(own)) {
    const int axis = abs(moved[1]);
    const int side = moved[0] + moved[1] < 0 ? low_side : high_side;
    const CellTable<T>& table = arguments.boundary_values[axis][side];
    column.ghost_of = {arguments.boundaries[axis][side], &table[own], table.stride[2]};
  }
  return column;
}

/// As wide as `tuning` says, or wider where the box has few rows; and at least two cells inside its border.
inline TileShape fused_tile_for(const Box& box, int steps, int axes, const Tuning& tuning) {
  const std::array border{steps - 1, axes == 3 ? steps - 1 : 0};
  const Index least = Index{2} * steps;
  const Index total = std::clamp<Index>(tuning.tile[0] * tuning.tile[1], least * least, max_fused_threads);
  const Index3 needed = box.grown({border[0], border[1], 0}, {border[0], border[1], 0}).extents();
  const Index width =
      std::min(needed[0], std::max(std::clamp(tuning.tile[0], least, total / least), total / needed[1]));
  const Index tiles_y = divide_up(box.extent(1), total / width - 2 * Index{border[1]});
  const Index height = divide_up(box.extent(1), tiles_y) + 2 * Index{border[1]};  // No more than covers the box.
  return {{static_cast<int>(width), static_cast<int>(height), 1}, march_for(box, steps), border};
}

}  // namespace halox::kernels
