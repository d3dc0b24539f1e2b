// A prebuilt formula on a GPU, in the same loops as a generated one. Each thread marches along z with
// its column of the stencil in registers, and finds its x and y neighbours in the L1 cache.
#pragma once

#include "kernels/grid/cuda/tiling.cuh"
#include "kernels/stage/backend.hpp"
#include "kernels/stage/cell_formulas.hpp"
#include "kernels/stage/formulas/gpu_loops.hpp"

namespace halox::kernels {

constexpr int max_sweep_threads = 256;

/// One pass over memory.
template <class T>
struct Pass : StencilArrays<T> {
  Weights<T> weights;
  ArrayShape shape;
};

template <class T>
struct SweepArguments {
  Pass<T> pass;
  portable::Launch launch;
};

/// The arithmetic of a formula's window, where a value is one cell's.
template <class T>
struct ScalarCells {
  __device__ static T uniform(T value) { return value; }
  __device__ static T fused(T a, T b, T c) { return std::fma(a, b, c); }
};

/// `shape` is in sweep order, and the axis is the formula's.
template <class Formula, int Axis>
__device__ Index stride_along(const ArrayShape& shape) {
  return Axis == 0 ? 1 : (Axis == Formula::axes - 1 ? shape.plane_pitch : shape.row_pitch);
}

/// The window that a formula sees: one cell, moving along z.
template <class T, class Formula>
class ColumnCells : public ScalarCells<T> {
 public:
  __device__ explicit ColumnCells(const Pass<T>& pass) : pass_(pass) {}

  [[nodiscard]] __device__ T term() const {
    return pass_.term ? __ldg(pass_.term + offset_) : pass_.weights.constant_term;
  }
  [[nodiscard]] __device__ T previous() const { return pass_.out[offset_]; }

  template <int Axis, int Side>
  [[nodiscard]] __device__ T face() const {
    return __ldg(pass_.faces[Axis] + offset_ + Side * stride_along<Formula, Axis>(pass_.shape));
  }

  __device__ void begin_at(Index here) {
    offset_ = here;
    unroll<2 * z_reach>(
        [&](auto n) { column_[decltype(n)::value + 1] = at_offset({0, 0, decltype(n)::value - z_reach}); });
  }

  /// To the column's first cell, and then to each next one.
  __device__ void move_to(Index here) {
    offset_ = here;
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
    const ArrayShape& shape = pass_.shape;
    return __ldg(pass_.in + offset_ + by[0] + by[1] * shape.row_pitch + by[2] * shape.plane_pitch);
  }

 private:
  static constexpr int z_reach = Formula::axes > 1 ? Formula::radius : 0;

  const Pass<T>& pass_;
  Index offset_ = 0;
  std::array<T, 2 * z_reach + 1> column_{};
};

/// A light formula needs the loads of several planes in flight to keep memory busy; a heavy one has enough in one.
template <class Formula>
constexpr int planes_in_flight = Formula::radius == 1 && Formula::is_star ? 4 : 1;
template <int Axes>
constexpr int planes_in_flight<Flux<Axes>> = 1;

/// Left to choose, ptxas spills a few registers to fit in one more block. Four leave a thread 64.
template <class Formula>
constexpr int blocks_per_multiprocessor = Formula::is_star ? 4 : 2;

template <class T, class Formula>
__global__ void __launch_bounds__(max_sweep_threads, blocks_per_multiprocessor<Formula>)
    sweep(const __grid_constant__ SweepArguments<T> arguments) {
  const Pass<T>& pass = arguments.pass;
  ColumnCells<T, Formula> cells(pass);
  T* const outputs[] = {pass.out};      // NOLINT(*-c-arrays)
  const T* const inputs[] = {pass.in};  // NOLINT(*-c-arrays)
  const auto update = [&](long, long, long, long here, T* result) {
    cells.move_to(here);
    *result = Formula::update(pass.weights, cells);
  };
  portable::sweep<planes_in_flight<Formula>, false>(arguments.launch, pass.shape.row_pitch, pass.shape.plane_pitch,
                                                    outputs, inputs, update, [&](long here) { cells.begin_at(here); });
}

}  // namespace halox::kernels
