// Deals the cells of up to six boxes out to the threads of one launch. A block of threads takes a tile, and each of its
// threads a column along z. Every box has a tile shape of its own, so that the thin slabs of a rim keep their threads
// busy.
#pragma once

#include <cmath>
#include <limits>

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/runtime/divisor.hpp"

namespace halox::kernels {

using Int3 = std::array<int, 3>;

struct TileShape {
  Int3 threads{1, 1, 1};
  int march = 1;  ///< Planes in a thread's column.
  int lead = 0;   ///< Cells before the box at which the first tile starts, to be on a cache line.
};

struct Column {
  Index3 first;
  Index offset;  ///< Of `first` in the arrays.
  int planes;    ///< Zero for a thread that has no cells.
};

/// Only x needs 64 bits: with 128 bytes or more to a row, 2^31 rows fit no GPU.
struct TiledBox {
  Index3 lo{};
  Index offset = 0;  ///< Of `lo` in the arrays.
  Index length = 0;
  int rows = 0;
  int planes = 0;
  Int3 tile_cells{};
  int march = 1;
  int lead = 0;
  Divisor threads_x, threads_y, tiles_x, tiles_y;
  unsigned first_block = 0;
  unsigned end_block = 0;

  [[nodiscard]] __device__ Int3 thread() const { return split(threadIdx.x, threads_x, threads_y); }
  [[nodiscard]] __device__ Int3 tile(unsigned block) const { return split(block - first_block, tiles_x, tiles_y); }

  [[nodiscard]] __device__ Column column(unsigned block, const ArrayShape& shape) const {
    const Int3 in_tile = thread();
    const Int3 in_box = tile(block);
    const Index x = Index{in_box[0]} * tile_cells[0] + (in_tile[0] - lead);
    const int y = in_box[1] * tile_cells[1] + in_tile[1];
    const int z = in_box[2] * tile_cells[2] + in_tile[2] * march;
    const bool has_cells = x >= 0 && x < length && y < rows && in_tile[2] * march < tile_cells[2];
    return {{lo[0] + x, lo[1] + y, lo[2] + z},
            offset + x + y * shape.row_pitch + z * shape.plane_pitch,
            has_cells ? max(min(march, planes - z), 0) : 0};
  }

 private:
  __device__ static Int3 split(unsigned number, const Divisor& along_x, const Divisor& along_y) {
    const Divisor::Division row = along_x.divide(number);
    const Divisor::Division plane = along_y.divide(row.quotient);
    return {static_cast<int>(row.remainder), static_cast<int>(plane.remainder), static_cast<int>(plane.quotient)};
  }
};

struct Tiling {
  std::array<TiledBox, 6> boxes{};
  int count = 0;
  unsigned blocks = 0;
  unsigned threads = 1;  ///< In a block.

  /// An empty box takes a number too.
  void add(const Box& box, const TileShape& tile, const ArrayShape& shape) {
    TiledBox& tiled = boxes.at(count++);
    tiled.first_block = tiled.end_block = blocks;
    if (box.empty()) return;
    const Int3 cells{tile.threads[0], tile.threads[1], tile.threads[2] * tile.march};
    const Box tiles{{},
                    {divide_up(tile.lead + box.extent(0), cells[0]), divide_up(box.extent(1), cells[1]),
                     divide_up(box.extent(2), cells[2])}};
    if (std::max({blocks + tiles.volume(), box.extent(1), box.extent(2)}) > std::numeric_limits<int>::max() / 2) {
      throw DeviceError("a rank's block has too many tiles for one launch; use a larger parallel.tile or more ranks");
    }
    blocks += tiles.volume();
    threads = std::max<unsigned>(threads, tile.threads[0] * tile.threads[1] * tile.threads[2]);
    tiled = {.lo = box.lo,
             .offset = shape.offset(box.lo),
             .length = box.extent(0),
             .rows = static_cast<int>(box.extent(1)),
             .planes = static_cast<int>(box.extent(2)),
             .tile_cells = cells,
             .march = tile.march,
             .lead = tile.lead,
             .threads_x = Divisor(tile.threads[0]),
             .threads_y = Divisor(tile.threads[1]),
             .tiles_x = Divisor(tiles.hi[0]),
             .tiles_y = Divisor(tiles.hi[1]),
             .first_block = tiled.first_block,
             .end_block = blocks};
  }

  /// The number of the box that this block of threads works on.
  [[nodiscard]] __device__ int box_number() const {
    int number = 0;
    while (blockIdx.x >= boxes[number].end_block) ++number;
    return number;
  }
};

/// Long marches repay a thread's set-up, and short ones leave enough blocks to fill the GPU, so both grow with the box.
inline int march_for(const Box& box, int factor = 1) {
  return std::clamp(factor * static_cast<int>(std::sqrt(box.volume()) / 128), 4 * factor, 64);
}

/// A tile of up to `width` x `height` threads. It gives up threads along an axis on which the box is thin.
/// `aligned_x` is any x at which rows start a cache line.
inline TileShape tile_for(const Box& box, Index width, Index height, int march, Index aligned_x) {
  constexpr Index warp = 32;
  const auto fit = [](Index needed, Index most) {
    return static_cast<int>(std::min(most, static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(needed)))));
  };
  const Index total = width * height;
  TileShape tile{.march = march};
  tile.threads[0] = fit(box.extent(0), std::max(width, total / fit(box.extent(1), total)));
  tile.threads[1] = fit(box.extent(1), total / tile.threads[0]);
  tile.threads[2] = fit(divide_up(box.extent(2), march), total / (Index{tile.threads[0]} * tile.threads[1]));
  if (tile.threads[0] >= warp) tile.lead = static_cast<int>(wrap(box.lo[0] - aligned_x, warp));
  return tile;
}

template <class Arguments>
void launch_tiles(void (*kernel)(Arguments), const Arguments& arguments, const Tiling& tiling, cudaStream_t stream) {
  if (tiling.blocks > 0) launch(kernel, tiling.blocks, dim3(tiling.threads), stream, arguments);
}

}  // namespace halox::kernels
