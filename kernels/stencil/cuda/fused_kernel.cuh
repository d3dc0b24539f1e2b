// Two steps in one pass over memory, for stars of radius 1.
//
// Every thread of a block marches along z computing the first step, as in sweep_kernel.cuh, and puts its value in
// shared memory. The threads inside the block's border then compute the second step, one plane behind, from their
// neighbours' values there and their own last three in registers. Blocks overlap by that border.
#pragma once

#include "kernels/stencil/cuda/sweep_kernel.cuh"

namespace halox::kernels {

constexpr int max_fused_threads = 512;

template <class T>
struct FusedArguments {
  SweepArguments<T> sweep;
  Geometry geometry;
  BoundaryTables<T> boundary_values;
  Box first_step{};  ///< The cells whose first step is needed.
};

/// The window of the second step.
template <class T, class Formula>
struct MiddleCells : CellCoefficients<T, Formula> {
  using Value = T;

  const T* shared;  ///< This thread's place in the plane.
  T below;
  T centre;
  T above;

  template <int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ T at() const {
    constexpr int dz = Formula::axes == 2 ? Dy : Dz;
    if constexpr (dz != 0) return dz < 0 ? below : above;
    return Dx == 0 && Dy == 0 ? centre : shared[Dx + Dy * static_cast<int>(blockDim.x)];
  }
};

/// If `cell` touches the boundary on `Side` of `Axis`, sets `ghost` to the value beyond it. With radius 1, a cell is
/// its own mirror.
template <int Axis, int Side, class T>
__device__ void apply_boundary(const FusedArguments<T>& arguments, Index3 cell, T value, T* ghost) {
  const Geometry& geometry = arguments.geometry;
  if (geometry.periodic(Axis) || cell[Axis] != (Side == low_side ? 0 : geometry.cells[Axis] - 1)) return;
  cell[Axis] += Side == low_side ? -1 : 1;
  *ghost = ghost_value(geometry.boundaries[Axis][Side], arguments.boundary_values[Axis][Side][cell], &value);
}

template <class T, class Formula>
__global__ void __launch_bounds__(max_fused_threads, 1)
    two_sweeps(const __grid_constant__ FusedArguments<T> arguments) {
  // Two planes in turn need only one barrier between writing a plane and reading it.
  __shared__ T planes[2][max_fused_threads];  // NOLINT(*-c-arrays)
  constexpr int y_border = Formula::axes == 3 ? 1 : 0;
  const SweepArguments<T>& sweep = arguments.sweep;
  const int width = static_cast<int>(blockDim.x);
  const int height = static_cast<int>(blockDim.y);
  const int tx = static_cast<int>(threadIdx.x);
  const int ty = static_cast<int>(threadIdx.y);

  const Index3 block = cell_of({{}, sweep.blocks}, blockIdx.x);
  const Index x = sweep.box.lo[0] + block[0] * (width - 2) + tx - 1;
  const Index y = sweep.box.lo[1] + block[1] * (height - 2 * y_border) + ty - y_border;
  const Index z_begin = sweep.box.lo[2] + block[2] * sweep.march;
  const Index z_end = std::min(z_begin + sweep.march, sweep.box.hi[2]);
  const Index z_first = std::max(z_begin - 1, arguments.first_step.lo[2]);

  const bool computes = arguments.first_step.contains(Index3{x, y, z_first});
  const bool stores =
      sweep.box.contains(Index3{x, y, z_begin}) && tx > 0 && tx < width - 1 && ty >= y_border && ty < height - y_border;
  const Index3& cells = arguments.geometry.cells;
  const bool may_touch_a_boundary = x == 0 || x == cells[0] - 1 || (y_border > 0 && (y == 0 || y == cells[1] - 1));

  // An idle thread still takes part in the barriers, and is given a cell that is safe to read.
  ColumnCells<T, Formula> first(sweep, sweep.shape.offset(computes ? Index3{x, y, z_first} : sweep.box.lo));
  MiddleCells<T, Formula> second{{sweep, sweep.shape.offset({x, y, z_begin})}, nullptr, {}, {}, {}};
#pragma unroll 1
  for (Index z = z_first; z <= z_end; ++z) {
    second.below = second.centre;
    second.centre = second.above;
    if (computes && z < arguments.first_step.hi[2]) {
      first.look_ahead();
      second.above = Formula::update(sweep.weights, first);
      first.step();
    }
    if (z <= z_begin) continue;

    const Index3 cell{x, y, z - 1};
    T* const mine = &planes[z & 1][ty * width + tx];
    if (computes) *mine = second.centre;
    if (stores && may_touch_a_boundary) {  // The threads beyond a boundary are idle, so their places are free.
      apply_boundary<0, low_side>(arguments, cell, second.centre, mine - 1);
      apply_boundary<0, high_side>(arguments, cell, second.centre, mine + 1);
      apply_boundary<1, low_side>(arguments, cell, second.centre, mine - y_border * width);
      apply_boundary<1, high_side>(arguments, cell, second.centre, mine + y_border * width);
    }
    __syncthreads();
    if (!stores) continue;
    apply_boundary<2, low_side>(arguments, cell, second.centre, &second.below);
    apply_boundary<2, high_side>(arguments, cell, second.centre, &second.above);
    second.shared = mine;
    sweep.out[second.offset] = Formula::update(sweep.weights, second);
    second.step();
  }
}

/// Computes arguments.sweep.box.
template <class T>
void launch_two_sweeps(void (*kernel)(FusedArguments<T>), FusedArguments<T> arguments, int axes, const Tuning& tuning,
                       cudaStream_t stream) {
  constexpr Index least_march = 8;  // Each march computes two planes of the first step that another does too.
  SweepArguments<T>& sweep = arguments.sweep;
  const Box& box = sweep.box;
  const Index y_border = axes == 3 ? 1 : 0;
  const Index total = std::clamp<Index>(tuning.tile[0] * tuning.tile[1], 16, max_fused_threads);
  const Index width = std::min(std::clamp<Index>(axes == 3 ? tuning.tile[0] : total, 4, axes == 3 ? total / 4 : total),
                               box.extent(0) + 2);
  const Index height = std::min(total / width, box.extent(1) + 2 * y_border);

  arguments.first_step = arguments.geometry.computed(box, 1);
  sweep.march = march_for(box, least_march);
  sweep.blocks = {divide_up(box.extent(0), width - 2), divide_up(box.extent(1), height - 2 * y_border),
                  divide_up(box.extent(2), sweep.march)};
  launch(kernel, Box{{}, sweep.blocks}.volume(), dim3(width, height), stream, arguments);
}

}  // namespace halox::kernels
