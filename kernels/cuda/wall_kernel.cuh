// Applies the walls on a GPU, a thread to a ghost.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/cuda/runtime.cuh"

namespace halox::kernels {

constexpr int wall_block_threads = 128;

template <class T>
struct WallArguments {
  View<T> field;
  Geometry geometry;
  WallTables<T> values;
  std::array<Box, 6> ghosts{};  ///< By 2 * axis + side.
  Index count = 0;
};

template <class T>
__global__ void __launch_bounds__(wall_block_threads) fill_ghosts(const __grid_constant__ WallArguments<T> arguments) {
  Index n = Index{blockIdx.x} * wall_block_threads + threadIdx.x;
  if (n >= arguments.count) return;
  int wall = 0;
  for (; n >= arguments.ghosts[wall].volume(); ++wall) n -= arguments.ghosts[wall].volume();

  const int axis = wall / 2;
  const WallKind kind = arguments.geometry.walls[axis][wall % 2];
  const Index3 ghost = cell_of(arguments.ghosts[wall], n);
  Index3 mirror = ghost;
  unroll<3>([&](auto each) {  // A run-time index would move the cell from registers to memory.
    constexpr int a = decltype(each)::value;
    if (a == axis && mirrors(kind)) mirror[a] = arguments.geometry.mirror(a, ghost[a]);
  });
  arguments.field[ghost] = ghost_value(kind, arguments.values[axis][wall % 2][ghost], &arguments.field[mirror]);
}

/// Fills the wall ghosts in `read`: in one launch, or in one an axis where corners build on earlier walls.
template <class T>
void launch_walls(const Scheme<T>& scheme, T* field, const Box& read, cudaStream_t stream) {
  WallArguments<T> arguments{{field, scheme.layout.shape}, scheme.geometry, scheme.wall_values};
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {low_side, high_side}) {
      arguments.ghosts[2 * axis + side] = scheme.geometry.wall_ghosts(read, axis, side);
      arguments.count += arguments.ghosts[2 * axis + side].volume();
    }
    if (arguments.count > 0 && (axis == 2 || scheme.geometry.reach.corners)) {
      launch(fill_ghosts<T>, divide_up(arguments.count, wall_block_threads), dim3(wall_block_threads), stream,
             arguments);
      arguments.ghosts = {};
      arguments.count = 0;
    }
  }
}

}  // namespace halox::kernels
