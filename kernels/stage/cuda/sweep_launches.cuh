// The host's part in a plain sweep: it cuts boxes into tiles.
#pragma once

#include "kernels/stage/cuda/wide_kernel.cuh"

namespace halox::kernels {

struct SweepLaunch {
  portable::Launch launch;
  Tiling tiling{};
};

/// Adds the boxes to `launch`, for threads that each take `width` cells side by side.
inline SweepLaunch sweep_launch(const Layout& layout, const Tuning& tuning, const HollowBox& cells, int width,
                                const portable::Launch& launch) {
  const Index most_threads = width == 1 ? max_sweep_threads : max_wide_threads;
  const Index threads_x = std::min(divide_up(tuning.tile[0], width), most_threads);
  const Index threads_y = std::min(tuning.tile[1] * width, most_threads / threads_x);
  const Index3& first_stored = layout.shape.box.lo;
  SweepLaunch tiles{launch};
  for (const Box& box : cells.boxes()) {
    const Index from_aligned = box.lo[0] - layout.block.lo[0];
    const Index into_vector = wrap(from_aligned, width);
    const Index first_vector = (from_aligned - into_vector) / width;
    const Box vectors = box.with_range(0, first_vector, first_vector + divide_up(into_vector + box.extent(0), width));
    const TileShape tile = tile_for(vectors, threads_x, threads_y, march_for(box), 0);
    tiles.tiling.add(vectors, tile, layout.shape);

    const TiledBox& tiled = tiles.tiling.boxes[tiles.tiling.count - 1];
    const auto [x, y, z] = tile.threads;
    tiles.launch.boxes[tiles.tiling.count - 1] = {
        .first_x = box.lo[0] - first_stored[0],
        .length = box.extent(0),
        .first_y = static_cast<int>(box.lo[1] - first_stored[1]),
        .rows = tiled.rows,
        .first_z = static_cast<int>(box.lo[2] - first_stored[2]),
        .planes = tiled.planes,
        .lead = tiled.lead * width + static_cast<int>(into_vector),
        .march = tiled.march,
        .threads = {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)},
        .tiles_x = tiled.tiles_x.value(),
        .tiles_y = tiled.tiles_y.value(),
        .first_block = tiled.first_block,
        .end_block = tiled.end_block};
  }
  return tiles;
}

}  // namespace halox::kernels
