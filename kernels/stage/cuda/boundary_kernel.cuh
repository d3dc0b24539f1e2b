// Applies the boundaries on a GPU.
#pragma once

#include "kernels/grid/cuda/tiling.cuh"
#include "kernels/stage/backend.hpp"
#include "kernels/stage/boundary_schedule.hpp"

namespace halox::kernels {

constexpr int boundary_block_threads = 128;

template <class T>
struct BoundaryArguments {
  View<T> field;
  Geometry geometry;
  BoundaryTables<T> values;
  int first_axis = 0;
  Tiling ghosts{};  ///< Two boxes for each axis from the first, by side.
};

template <class T>
__global__ void __launch_bounds__(boundary_block_threads)
    fill_ghosts(const __grid_constant__ BoundaryArguments<T> arguments) {
  const int number = arguments.ghosts.box_number();
  const Column column = arguments.ghosts.boxes[number].column(blockIdx.x, arguments.field.shape);
  if (column.planes == 0) return;

  const int axis = arguments.first_axis + number / 2;
  const BoundaryKind kind = arguments.geometry.boundaries[axis][number % 2];
  Index3 first_mirror = column.first;
  unroll<3>([&](auto each) {  // A run-time index would move the cell from registers to memory.
    constexpr int a = decltype(each)::value;
    if (a == axis && mirrors(kind)) first_mirror[a] = arguments.geometry.mirror(a, first_mirror[a]);
  });
  const CellTable<T>& table = arguments.values[axis][number % 2];
  const Index plane_pitch = arguments.field.shape.plane_pitch;
  const T* value = &table[column.first];
  const T* mirror = &arguments.field[first_mirror];
  T* ghost = arguments.field.data + column.offset;
#pragma unroll 1
  for (int plane = 0; plane < column.planes; ++plane) {
    *ghost = ghost_value(kind, *value, mirror);
    value += table.stride[2];
    mirror += axis == 2 ? -plane_pitch : plane_pitch;
    ghost += plane_pitch;
  }
}

/// In one launch, or in one an axis where corners build on earlier boundaries.
template <class T>
void launch_boundaries(BoundaryArguments<T> arguments, const BoundaryGhosts& ghosts, cudaStream_t stream) {
  constexpr int warp = 32;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Box& box : ghosts[axis]) {
      const TileShape tile = tile_for(box, warp, boundary_block_threads / warp, march_for(box), box.lo[0]);
      arguments.ghosts.add(box, tile, arguments.field.shape);
    }
    if (axis == 2 || arguments.geometry.reach.corners) {
      launch_tiles(fill_ghosts<T>, arguments, arguments.ghosts, stream);
      arguments.first_axis = axis + 1;
      arguments.ghosts = {};
    }
  }
}

}  // namespace halox::kernels
