// One step over a box. A warp lies along x, so its loads and stores coalesce. Each thread marches along z with
// its column of the stencil in registers, and finds its x and y neighbours in the L1 cache.
#pragma once

#include <bit>

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/cell_formulas.hpp"

namespace halox::kernels {

constexpr int max_sweep_threads = 256;

template <class T>
struct SweepArguments {
  Weights<T> weights;
  ArrayShape shape;
  const T* term;
  T constant_term;
  std::array<const T*, 3> faces;

  const T* in = nullptr;
  T* out = nullptr;
  const T* previous = nullptr;  ///< May be `out`.
  T* copy_of_in = nullptr;      ///< If not null, also gets the box.
  Box box{};
  Index3 corner{};  ///< Of the first thread; in x it may lie before the box, on a cache line.
  Index3 blocks{};
  int march = 1;  ///< Planes per thread.
};

/// What a formula reads at its own cell, beside the field.
template <class T, class Formula>
struct CellCoefficients {
  const SweepArguments<T>& arguments;
  Index offset;

  __device__ void step() { offset += arguments.shape.plane_pitch; }

  [[nodiscard]] __device__ T term() const {
    return arguments.term ? __ldg(arguments.term + offset) : arguments.constant_term;
  }
  [[nodiscard]] __device__ T previous() const { return arguments.previous[offset]; }

  template <int Axis, int Side>
  [[nodiscard]] __device__ T face() const {
    const Index stride =
        Axis == 0 ? 1 : (Axis == Formula::axes - 1 ? arguments.shape.plane_pitch : arguments.shape.row_pitch);
    return __ldg(arguments.faces[Axis] + offset + Side * stride);
  }
};

/// The window that a formula sees: one cell, moving along z.
template <class T, class Formula>
class ColumnCells : public CellCoefficients<T, Formula> {
 public:
  using Value = T;

  __device__ ColumnCells(const SweepArguments<T>& arguments, Index offset)
      : CellCoefficients<T, Formula>{arguments, offset} {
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
    const ArrayShape& shape = this->arguments.shape;
    return __ldg(this->arguments.in + this->offset + by[0] + by[1] * shape.row_pitch + by[2] * shape.plane_pitch);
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

/// Left to choose, ptxas spills a few registers to fit in one more block.
template <class Formula>
constexpr int blocks_per_multiprocessor = planes_in_flight<Formula> > 1 ? 3 : 2;

template <class T, class Formula>
__global__ void __launch_bounds__(max_sweep_threads, blocks_per_multiprocessor<Formula>)
    sweep(const __grid_constant__ SweepArguments<T> arguments) {
  const Index3 block = cell_of({{}, arguments.blocks}, blockIdx.x);
  const Index3 first{arguments.corner[0] + block[0] * blockDim.x + threadIdx.x,
                     arguments.corner[1] + block[1] * blockDim.y + threadIdx.y,
                     arguments.corner[2] + (block[2] * blockDim.z + threadIdx.z) * arguments.march};
  if (!arguments.box.contains(first)) return;

  const int planes = static_cast<int>(std::min<Index>(arguments.march, arguments.box.hi[2] - first[2]));
  ColumnCells<T, Formula> cells(arguments, arguments.shape.offset(first));
  [[maybe_unused]] constexpr int unrolled = planes_in_flight<Formula>;
#pragma unroll unrolled
  for (int plane = 0; plane < planes; ++plane) {
    cells.look_ahead();
    arguments.out[cells.offset] = Formula::update(arguments.weights, cells);
    if constexpr (Formula::has_two_levels) {
      if (arguments.copy_of_in) arguments.copy_of_in[cells.offset] = along<0, 0>(cells);
    }
    cells.step();
  }
}

/// Long marches reload fewer planes; short ones leave enough threads to fill the GPU.
inline int march_for(const Box& box, Index least) {
  constexpr Index threads_to_fill_a_gpu = Index{1} << 20U;
  return static_cast<int>(std::clamp<Index>(box.volume() / threads_to_fill_a_gpu, least, 64));
}

/// Shapes the launch to `arguments.box`: a block gives up threads along an axis on which the box is thin.
/// `aligned_x` is any x at which rows start a cache line.
template <class T>
void launch_sweep(void (*kernel)(SweepArguments<T>), SweepArguments<T> arguments, const Tuning& tuning, Index aligned_x,
                  cudaStream_t stream) {
  constexpr Index warp = 32;
  constexpr Index max_threads_z = 64;

  const Box& box = arguments.box;
  const auto fit = [&](int axis, Index most) {
    return std::min(most, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(box.extent(axis)))));
  };
  const Index total = std::min<Index>(tuning.tile[0] * tuning.tile[1], max_sweep_threads);
  Index3 threads{fit(0, std::min(box.extent(1) == 1 ? total : tuning.tile[0], total))};
  threads[1] = fit(1, total / threads[0]);
  threads[2] = fit(2, std::min(total / (threads[0] * threads[1]), max_threads_z));

  arguments.march = march_for(box, 4);
  arguments.corner = box.lo;
  if (threads[0] >= warp) arguments.corner[0] -= wrap(box.lo[0] - aligned_x, warp);
  arguments.blocks = {divide_up(box.hi[0] - arguments.corner[0], threads[0]), divide_up(box.extent(1), threads[1]),
                      divide_up(box.extent(2), threads[2] * arguments.march)};
  launch(kernel, Box{{}, arguments.blocks}.volume(), dim3(threads[0], threads[1], threads[2]), stream, arguments);
}

}  // namespace halox::kernels
