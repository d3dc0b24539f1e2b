// The loops around a stage's formula on a GPU, generated or prebuilt. A warp lies along x, for coalesced access.
#pragma once

#include "kernels/stage/formulas/arguments.hpp"

#define HALOX_KERNEL extern "C" __global__ void __launch_bounds__(256)
#define HALOX_ARGUMENT(type) const __grid_constant__ type
#define HALOX_INLINE

namespace halox::kernels::portable {

using Cells = Launch;

template <class T>
using ValueOf = T;

// __ldg tells the compiler that no store changes the input, so it can start the next planes' loads early.
template <class T>
__device__ static inline T load(const T* from) {
  return __ldg(from);
}

/// From an array that the stage also writes.
template <class T>
__device__ static inline T load_own(const T* from) {
  return *from;
}

template <class T>
__device__ static inline T broadcast(const T* from) {
  return __ldg(from);
}

template <auto Function, class T, class... More>
__device__ __noinline__ static T in_double(T first, More... more) {
  return static_cast<T>(Function(first, more...));
}

struct DoNothing {
  __device__ void operator()(long /*here*/) const {}
};

// NOLINTBEGIN(*-c-arrays)
/// Runs `formula` down this thread's column, on `Planes` planes at once, so that they share their loads.
/// `begin` gets the column's first cell.
template <int Planes, bool /*IsHeavy*/, class T, int Outputs, int Inputs, class Formula, class Begin = DoNothing>
__device__ __forceinline__ static void sweep(const Launch& launch, long row_pitch, long plane_pitch,
                                             T* const (&outputs)[Outputs], const T* const (& /*inputs*/)[Inputs],
                                             Formula formula, Begin begin = {}) {
  int number = 0;
  while (blockIdx.x >= launch.boxes[number].end_block) ++number;
  const Columns& box = launch.boxes[number];

  const unsigned tile = blockIdx.x - box.first_block;
  const unsigned tile_row = tile / box.tiles_x;
  const unsigned thread_row = threadIdx.x / box.threads[0];
  const unsigned thread_z = thread_row / box.threads[1];
  const long along_x = static_cast<long>(tile % box.tiles_x) * box.threads[0] + threadIdx.x % box.threads[0] - box.lead;
  const int along_y = tile_row % box.tiles_y * box.threads[1] + thread_row % box.threads[1];
  const int along_z = (tile_row / box.tiles_y * box.threads[2] + thread_z) * box.march;
  if (along_x < 0 || along_x >= box.length || along_y >= box.rows || thread_z >= box.threads[2]) return;

  const long x = box.first_x + along_x;
  const int y = box.first_y + along_y;
  const int end = box.first_z + (along_z + box.march < box.planes ? along_z + box.march : box.planes);
  int z = box.first_z + along_z;
  if (z >= end) return;
  long here = x + y * row_pitch + z * plane_pitch;
  begin(here);
  const auto update = [&](int planes) {
    T results[Planes][Outputs];
#pragma unroll
    for (int n = 0; n < planes; ++n) formula(x, y, z + n, here + n * plane_pitch, results[n]);
#pragma unroll
    for (int n = 0; n < planes * Outputs; ++n) {
      outputs[n % Outputs][here + n / Outputs * plane_pitch] = results[n / Outputs][n % Outputs];
    }
    here += planes * plane_pitch;
  };
#pragma unroll 1
  for (; Planes > 1 && z + Planes <= end; z += Planes) update(Planes);
#pragma unroll 1
  for (; z < end; ++z) update(1);
}
// NOLINTEND(*-c-arrays)

}  // namespace halox::kernels::portable
