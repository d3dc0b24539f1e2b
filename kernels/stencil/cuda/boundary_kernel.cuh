// Applies the boundaries on a GPU, a thread to a ghost.
#pragma once

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/stencil/backend.hpp"

namespace halox::kernels {

constexpr int boundary_block_threads = 128;

template <class T>
struct BoundaryArguments {
  View<T> field;
  Geometry geometry;
  BoundaryTables<T> values;
  std::array<Box, 6> ghosts{};  ///< By 2 * axis + side.
  Index count = 0;
};

template <class T>
__global__ void __launch_bounds__(boundary_block_threads)
    fill_ghosts(const __grid_constant__ BoundaryArguments<T> arguments) {
  Index n = Index{blockIdx.x} * boundary_block_threads + threadIdx.x;
  if (n >= arguments.count) return;
  int boundary = 0;
  for (; n >= arguments.ghosts[boundary].volume(); ++boundary) n -= arguments.ghosts[boundary].volume();

  const int axis = boundary / 2;
  const BoundaryKind kind = arguments.geometry.boundaries[axis][boundary % 2];
  const Index3 ghost = cell_of(arguments.ghosts[boundary], n);
  Index3 mirror = ghost;
  unroll<3>([&](auto each) {  // A run-time index would move the cell from registers to memory.
    constexpr int a = decltype(each)::value;
    if (a == axis && mirrors(kind)) mirror[a] = arguments.geometry.mirror(a, ghost[a]);
  });
  arguments.field[ghost] = ghost_value(kind, arguments.values[axis][boundary % 2][ghost], &arguments.field[mirror]);
}

/// Fills the boundary ghosts in `read`: in one launch, or in one an axis where corners build on earlier boundaries.
template <class T>
void launch_boundaries(const Scheme<T>& scheme, T* field, const Box& read, cudaStream_t stream) {
  BoundaryArguments<T> arguments{{field, scheme.layout.shape}, scheme.geometry, scheme.boundary_values};
  for (int axis = 0; axis < 3; ++axis) {
    for (const int side : {low_side, high_side}) {
      arguments.ghosts[2 * axis + side] = scheme.geometry.boundary_ghosts(read, axis, side);
      arguments.count += arguments.ghosts[2 * axis + side].volume();
    }
    if (arguments.count > 0 && (axis == 2 || scheme.geometry.reach.corners)) {
      launch(fill_ghosts<T>, divide_up(arguments.count, boundary_block_threads), dim3(boundary_block_threads), stream,
             arguments);
      arguments.ghosts = {};
      arguments.count = 0;
    }
  }
}

}  // namespace halox::kernels
