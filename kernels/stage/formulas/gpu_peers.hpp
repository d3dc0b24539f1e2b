// An exchange within a stage's own launch. Each thread stores those of its results that are a neighbour's ghosts in
// that neighbour's array, and the last block to finish signals the neighbours and waits for their signals.
//
// The wait comes at the end of the launch. So no thread reads a ghost while it is being written, only one thread of
// the GPU ever spins, and once the launch has ended the neighbours are done with the ghosts that the next will write.
#pragma once

#include "kernels/stage/formulas/gpu_arguments.hpp"

// NOLINTBEGIN(*-c-arrays): generated source has no std::array.
namespace halox::kernels::portable {

/// The cells of one thread in a plain sweep.
struct ThreadCells {
  long lo[3];
  long hi[3];
};

template <class T, int Outputs>
__device__ __forceinline__ static void store_in_peers(const Launch& launch, const ThreadCells& own, long row_pitch,
                                                      long plane_pitch, T* const (&outputs)[Outputs]) {
  const Peers& peers = *launch.peers;
  bool is_unsent = true;
#pragma unroll
  for (int a = 0; a < 3; ++a) {
    is_unsent = is_unsent && own.lo[a] >= peers.unsent_lo[a] && own.hi[a] <= peers.unsent_hi[a];
  }
  const long y = own.lo[1];
#pragma unroll 1
  for (int n = 0; !is_unsent && n < peers.region_count; ++n) {
    const PeerRegion& region = peers.regions[n];
    if (y < region.lo[1] || y >= region.hi[1]) continue;
#pragma unroll 1
    for (long x = max(own.lo[0], region.lo[0]); x < min(own.hi[0], region.hi[0]); ++x) {
#pragma unroll 1
      for (long z = max(own.lo[2], region.lo[2]); z < min(own.hi[2], region.hi[2]); ++z) {
#pragma unroll
        for (int output = 0; output < Outputs; ++output) {
          T* const theirs = static_cast<T*>(region.arrays[launch.output_numbers[output]]);
          theirs[region.offset + x + y * region.row_pitch + z * region.plane_pitch] =
              outputs[output][x + y * row_pitch + z * plane_pitch];
        }
      }
    }
  }
}

/// For all threads of the launch, once they have stored.
__device__ __forceinline__ static void signal_and_wait(const Peers& peers) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence_system();  // Other GPUs see this block's stores before they can see the signal.
  if (atomicInc(peers.finished_blocks, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence_system();

  const unsigned launches = ++*peers.finished_launches;
#pragma unroll 1
  for (int n = 0; n < peers.neighbors; ++n) *static_cast<volatile unsigned*>(peers.flags[n].outgoing) = launches;
#pragma unroll 1
  for (int n = 0; n < peers.neighbors; ++n) {
    // A neighbour is at most one launch behind, or one ahead.
    while (*static_cast<const volatile unsigned*>(peers.flags[n].incoming) == launches - 1) __nanosleep(40);
  }
  __threadfence_system();
}

}  // namespace halox::kernels::portable
// NOLINTEND(*-c-arrays)
