// What halox passes to a stage's kernels on a GPU, beside its StageArguments. Cells count from the first stored one,
// in sweep order.
#pragma once

// NOLINTBEGIN(*-c-arrays): generated source has no std::array.
namespace halox::kernels::portable {

/// A box for a plain sweep. A block of threads takes a tile, and each of its threads a column along z.
struct Columns {
  long first_x;
  long length;
  int first_y, rows;
  int first_z, planes;
  int lead;  ///< Cells before the box at which the first tile starts, to be on a cache line.
  int march;
  unsigned threads[3];
  unsigned tiles_x, tiles_y;
  unsigned first_block, end_block;
};

/// Cells of this rank that are ghosts of a neighbour, which may be this rank too.
struct PeerRegion {
  long lo[3];
  long hi[3];
  long offset;  ///< Where this rank's first stored cell would lie in the neighbour's arrays.
  long row_pitch;
  long plane_pitch;
  void* const* arrays;  ///< The neighbour's, by their number.
};

/// Each of the two flags counts the launches that a rank has finished.
struct PeerFlags {
  const unsigned* incoming;  ///< In this rank's memory.
  unsigned* outgoing;        ///< In the neighbour's.
};

/// What a launch needs to do its own exchange.
struct Peers {
  const PeerRegion* regions;
  const PeerFlags* flags;
  int region_count;
  int neighbors;
  long unsent_lo[3];  ///< A box that no region touches.
  long unsent_hi[3];
  unsigned* finished_blocks;
  unsigned* finished_launches;
};

struct Launch {
  Columns boxes[6];                  ///< A block, or the six sides of its rim.
  const Peers* peers;                ///< Null unless the launch does its own exchange.
  unsigned char output_numbers[64];  ///< For that exchange: the numbers of the arrays that the launch writes.
};

constexpr int most_fused_fields = 4;

/// How the threads of a fused pass share a tile. Each has a patch of `rows` by `width` cells.
struct FusedShape {
  int most_steps;
  int width;
  int rows;
  int warps;   ///< Side by side along y on three axes, and along x on two.
  int border;  ///< Cells at each end of a warp whose values mean nothing after the last step.
};

constexpr FusedShape fused_shape(int axes, int fields, int steps, int element_bytes) {
  const int width = 16 / element_bytes;
  return {steps, width, axes == 3 ? 4 / fields : 1, axes == 3 ? 8 : 4, steps > width ? steps : width};
}

/// Each step keeps two planes of each field in registers, of which a thread has 255. Tables need some too.
constexpr int most_fused_steps(int axes, int fields, int tables) {
  return axes == 3 && (fields > 1 || tables > 1) ? 2 : 4;
}

/// Planes that are on their way to each thread. Before compute capability 8.0, no copy is asynchronous.
constexpr int planes_fetched_ahead(int capability) { return capability >= 80 ? 3 : 1; }

/// The planes that are fetched ahead; and on three axes, the first and last row of each patch at each step.
constexpr int fused_shared_bytes(int axes, int fields, const FusedShape& shape, int capability) {
  const int rows = planes_fetched_ahead(capability) * shape.rows + (axes == 3 ? 2 * shape.most_steps : 0);
  return rows * fields * shape.warps * 32 * 16;
}

struct FusedBox {
  int lo[3];
  int hi[3];
  int aligned_x;  ///< Where the first tile's own cells start.
  int march;
  unsigned tiles_x, tiles_y;
  unsigned first_block, end_block;
};

/// A ghost is its value in this table, plus `mirror_factor` times the cell just inside. That cell indexes the table.
template <class T>
struct FusedBoundary {
  const T* values;  ///< Null where the stage reads no ghost.
  int step_stride;
  int stride[3];
  T mirror_factor;
};

/// A source or a receiver.
struct FusedPoint {
  long offset;  ///< Of its cell, in the arrays.
  long column;  ///< In a row of amounts or traces.
  int field;
  bool records;
};

template <class T>
struct FusedPoints {
  const FusedPoint* list;   ///< In memory order, with a cell's sources before its receivers.
  const int* plane_starts;  ///< Where each plane begins in the list. Null if that is empty.
  const T* amounts;
  T* traces;
  long amounts_stride, traces_stride;  ///< From step to step.
};

template <class T>
struct FusedLaunch {
  FusedBox boxes[6];
  int steps;
  // Each of these three gives the first and the last index, by axis.
  int computed[3][2];  ///< The cells of the first step.
  int read[3][2];      ///< The cells that it reads. Along x, the vectors that hold them.
  int inside[3][2];    ///< The cells inside the boundaries; far away where no step reaches one.
  FusedBoundary<T> boundaries[most_fused_fields][3][2];
  FusedPoints<T> points;
  long uniforms_stride;  ///< From step to step.
};

}  // namespace halox::kernels::portable
// NOLINTEND(*-c-arrays)
