// The loops of a plain sweep on a GPU, around a generated or a prebuilt formula. A warp lies along x, for coalesced
// access.
#pragma once

#include "kernels/stage/formulas/arguments.hpp"
#include "kernels/stage/formulas/gpu_memory.hpp"
#include "kernels/stage/formulas/gpu_peers.hpp"

#define HALOX_KERNEL extern "C" __global__ void __launch_bounds__(256)
#define HALOX_ARGUMENT(type) const __grid_constant__ type
#define HALOX_INLINE

namespace halox::kernels::portable {

using Cells = Launch;

template <class T>
using ValueOf = T;

template <auto Function, class T, class... More>
__device__ __noinline__ static T in_double(T first, More... more) {
  return static_cast<T>(Function(first, more...));
}

struct DoNothing {
  __device__ void operator()(long /*here*/) const {}
};

// NOLINTBEGIN(*-c-arrays)
/// A thread's column along z.
struct ThreadColumn {
  bool has_cells;
  long x;
  int y, z, end_z;
  int first_cell, end_cell;  ///< Those of its cells from x on that lie in the box.
};

/// For threads that each take `Width` cells side by side.
template <int Width>
__device__ __forceinline__ static ThreadColumn column_of(const Launch& launch, unsigned block, unsigned thread) {
  int number = 0;
  while (block >= launch.boxes[number].end_block) ++number;
  const Columns& box = launch.boxes[number];

  const unsigned tile = block - box.first_block;
  const unsigned tile_row = tile / box.tiles_x;
  const unsigned thread_row = thread / box.threads[0];
  const unsigned thread_z = thread_row / box.threads[1];
  const long along_x =
      (static_cast<long>(tile % box.tiles_x) * box.threads[0] + thread % box.threads[0]) * Width - box.lead;
  const int along_y = tile_row % box.tiles_y * box.threads[1] + thread_row % box.threads[1];
  const int along_z = (tile_row / box.tiles_y * box.threads[2] + thread_z) * box.march;
  return {along_x > -Width && along_x < box.length && along_y < box.rows && along_z < box.planes &&
              thread_z < box.threads[2],
          box.first_x + along_x,
          box.first_y + along_y,
          box.first_z + along_z,
          box.first_z + min(along_z + box.march, box.planes),
          Width == 1 ? 0 : static_cast<int>(max(-along_x, 0L)),
          Width == 1 ? 1 : static_cast<int>(min(box.length - along_x, long{Width}))};
}

/// Has march(column) take this thread's column, if it has one. Then does the launch's own exchange, if it has one.
template <int Width, class T, int Outputs, class March>
__device__ __forceinline__ static void with_column(const Launch& launch, long row_pitch, long plane_pitch,
                                                   T* const (&outputs)[Outputs], March march) {
  if (const ThreadColumn column = column_of<Width>(launch, blockIdx.x, threadIdx.x); column.has_cells) march(column);
  if (launch.peers == nullptr) return;

  // Read anew, or the compiler would keep the column in registers all through the march.
  unsigned block = 0;
  unsigned thread = 0;
  asm volatile("mov.u32 %0, %%ctaid.x; mov.u32 %1, %%tid.x;" : "=r"(block), "=r"(thread));
  if (const ThreadColumn own = column_of<Width>(launch, block, thread); own.has_cells) {
    const ThreadCells cells{{own.x + own.first_cell, own.y, own.z}, {own.x + own.end_cell, own.y + 1, own.end_z}};
    store_in_peers(launch, cells, row_pitch, plane_pitch, outputs);
  }
  signal_and_wait(*launch.peers);
}

/// Runs `formula` down this thread's column, on `Planes` planes at once, so that they share their loads.
/// `begin` gets the column's first cell.
template <int Planes, bool /*IsHeavy*/, class T, int Outputs, int Inputs, class Formula, class Begin = DoNothing>
__device__ __forceinline__ static void sweep(const Launch& launch, long row_pitch, long plane_pitch,
                                             T* const (&outputs)[Outputs], const T* const (& /*inputs*/)[Inputs],
                                             Formula formula, Begin begin = {}) {
  with_column<1>(launch, row_pitch, plane_pitch, outputs, [&](const ThreadColumn& column) {
    int z = column.z;
    long here = column.x + column.y * row_pitch + z * plane_pitch;
    begin(here);
    const auto update = [&](int planes) {
      T results[Planes][Outputs];
#pragma unroll
      for (int n = 0; n < planes; ++n) formula(column.x, column.y, z + n, here + n * plane_pitch, results[n]);
#pragma unroll
      for (int n = 0; n < planes * Outputs; ++n) {
        outputs[n % Outputs][here + n / Outputs * plane_pitch] = results[n / Outputs][n % Outputs];
      }
      here += planes * plane_pitch;
    };
#pragma unroll 1
    for (; Planes > 1 && z + Planes <= column.end_z; z += Planes) update(Planes);
#pragma unroll 1
    for (; z < column.end_z; ++z) update(1);
  });
}
// NOLINTEND(*-c-arrays)

}  // namespace halox::kernels::portable
