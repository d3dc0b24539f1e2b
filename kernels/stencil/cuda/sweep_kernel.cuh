// One step over some boxes. A warp lies along x, so its loads and stores coalesce. Each thread marches along z with
// its column of the stencil in registers, and finds its x and y neighbours in the L1 cache.
#pragma once

#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/cell_formulas.hpp"
#include "kernels/stencil/cuda/tiling.cuh"

namespace halox::kernels {

constexpr int max_sweep_threads = 256;

/// One pass over memory.
template <class T>
struct Pass {
  Weights<T> weights;
  ArrayShape shape;
  const T* term;
  T constant_term;
  std::array<const T*, 3> faces;

  const T* in = nullptr;
  T* out = nullptr;
  const T* previous = nullptr;  ///< May be `out`.
  T* copy_of_in = nullptr;      ///< If not null, also gets the boxes.
};

template <class T>
struct SweepArguments {
  Pass<T> pass;
  Tiling tiling{};
};

/// What a formula reads at its own cell, beside the field.
template <class T, class Formula>
struct CellCoefficients {
  const Pass<T>& pass;
  Index offset;

  __device__ void step() { offset += pass.shape.plane_pitch; }

  [[nodiscard]] __device__ T term() const { return pass.term ? __ldg(pass.term + offset) : pass.constant_term; }
  [[nodiscard]] __device__ T previous() const { return pass.previous[offset]; }

  template <int Axis, int Side>
  [[nodiscard]] __device__ T face() const {
    const Index stride = Axis == 0 ? 1 : (Axis == Formula::axes - 1 ? pass.shape.plane_pitch : pass.shape.row_pitch);
    return __ldg(pass.faces[Axis] + offset + Side * stride);
  }
};

/// The window that a formula sees: one cell, moving along z.
template <class T, class Formula>
class ColumnCells : public CellCoefficients<T, Formula> {
 public:
  using Value = T;

  __device__ ColumnCells(const Pass<T>& pass, Index offset) : CellCoefficients<T, Formula>{pass, offset} {
    unroll<2 * z_reach>(
        [&](auto n) { column_[decltype(n)::value + 1] = at_offset({0, 0, decltype(n)::value - z_reach}); });
  }

  /// Call before each update.
  __device__ void look_ahead() {
    unroll<2 * z_reach>([&](auto n) { column_[decltype(n)::value] = column_[decltype(n)::value + 1]; });
    if constexpr (Formula::radius > 0) column_[2 * z_reach] = at_offset({0, 0, z_reach});
  }

  template <int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ T at() const {
    constexpr int dy = Formula::axes == 2 ? 0 : Dy;
    constexpr int dz = Formula::axes == 2 ? Dy : Dz;
    if constexpr (Dx == 0 && dy == 0) {
      return column_[z_reach + dz];
    } else {
      return at_offset({Dx, dy, dz});
    }
  }

  // __ldg tells the compiler that no store changes the input, so it can start the next planes' loads early.
  [[nodiscard]] __device__ T at_offset(const std::array<int, 3>& by) const {
    const ArrayShape& shape = this->pass.shape;
    return __ldg(this->pass.in + this->offset + by[0] + by[1] * shape.row_pitch + by[2] * shape.plane_pitch);
  }

 private:
  static constexpr int z_reach = Formula::axes > 1 ? Formula::radius : 0;

  std::array<T, 2 * z_reach + 1> column_{};
};

/// A light formula needs the loads of several planes in flight to keep memory busy; a heavy one has enough in one.
template <class Formula>
constexpr int planes_in_flight = Formula::radius == 1 && Formula::is_star ? 4 : 1;
template <int Axes>
constexpr int planes_in_flight<Flux<Axes>> = 1;

/// Left to choose, ptxas spills a few registers to fit in one more block. Four leave a thread 64, and three 80.
template <class Formula>
constexpr int blocks_per_multiprocessor = Formula::is_star ? (Formula::radius <= 2 ? 4 : 3) : 2;

template <class T, class Formula>
__global__ void __launch_bounds__(max_sweep_threads, blocks_per_multiprocessor<Formula>)
    sweep(const __grid_constant__ SweepArguments<T> arguments) {
  const Pass<T>& pass = arguments.pass;
  const Column column = arguments.tiling.boxes[arguments.tiling.box_number()].column(blockIdx.x, pass.shape);
  if (column.planes == 0) return;

  ColumnCells<T, Formula> cells(pass, column.offset);
  [[maybe_unused]] constexpr int unrolled = planes_in_flight<Formula>;
#pragma unroll unrolled
  for (int plane = 0; plane < column.planes; ++plane) {
    cells.look_ahead();
    pass.out[cells.offset] = Formula::update(pass.weights, cells);
    if constexpr (Formula::has_two_levels) {
      if (pass.copy_of_in) pass.copy_of_in[cells.offset] = along<0, 0>(cells);
    }
    cells.step();
  }
}

template <class T>
void launch_sweep(void (*kernel)(SweepArguments<T>), const Pass<T>& pass, const std::vector<Box>& boxes,
                  const Tuning& tuning, Index aligned_x, cudaStream_t stream) {
  const Index width = std::min<Index>(tuning.tile[0], max_sweep_threads);
  const Index height = std::min(tuning.tile[1], max_sweep_threads / width);
  SweepArguments<T> arguments{pass};
  for (const Box& box : boxes) {
    arguments.tiling.add(box, tile_for(box, width, height, march_for(box), aligned_x), pass.shape);
  }
  launch_tiles(kernel, arguments, arguments.tiling, stream);
}

}  // namespace halox::kernels
