// The cells that one thread of a fused pass keeps in registers, and the work on them that few threads ever do:
// boundaries, sources and receivers.
//
// Only an index that is known at compile time can name a register. So these loops test every place for the one that
// they want.
#pragma once

#include "kernels/stage/formulas/gpu_arguments.hpp"
#include "kernels/stage/formulas/gpu_memory.hpp"

// NOLINTBEGIN(*-c-arrays)
namespace halox::kernels::portable {

/// One plane of each field.
template <class T, int Fields, int Rows>
struct Patch {
  Vector<T> rows[Fields][Rows];
};

/// What one step reads for a patch.
template <class T, int Fields, int Rows>
struct Neighborhood {
  using Value = T;

  Patch<T, Fields, Rows> below;
  T plane[Fields][Rows + 2][Vector<T>::width + 2];  ///< With a ring of other threads' cells.
  Patch<T, Fields, Rows> above;

  template <int Field, int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ __forceinline__ T at(int row, int cell) const {
    if constexpr (Dz != 0) return (Dz < 0 ? below : above).rows[Field][row].cells[cell];
    return plane[Field][row + 1 + Dy][cell + 1 + Dx];
  }
};

/// The first cell of a patch, and the step that it is in, from 0.
struct PatchPlace {
  int x, y, z;
  int step;
};

__device__ static inline int clamped(int index, const int (&range)[2]) { return min(max(index, range[0]), range[1]); }

/// Gives the ghosts beside the patch's cells their values. At radius 1, a ghost's mirror is the cell that reads it, so
/// this needs no other thread. It may overwrite cells of the patch that lie beyond a boundary.
template <int Axes, class T, int Fields, int Rows>
__device__ __forceinline__ static void apply_boundaries(const FusedLaunch<T>& launch, const PatchPlace& place,
                                                        Neighborhood<T, Fields, Rows>& near) {
  constexpr int width = Vector<T>::width;
#pragma unroll
  for (int n = 0; n < 2 * Fields; ++n) {
    const int field = n / 2;
    const int side = n % 2;
    auto& plane = near.plane[field];
    const auto has_ghosts = [&](int axis, int first, int count) {
      const int edge = launch.inside[axis][side] - first;
      return edge >= 0 && edge < count && launch.boundaries[field][axis][side].values != nullptr;
    };
    const auto value = [&](int axis, int row, int cell) {
      const FusedBoundary<T>& boundary = launch.boundaries[field][axis][side];
      int index = 0;
      if (axis != 0) index += clamped(place.x + cell, launch.computed[0]) * boundary.stride[0];
      if (axis != 1 && Axes == 3) index += clamped(place.y + row, launch.computed[1]) * boundary.stride[1];
      if (axis != 2) index += clamped(place.z, launch.computed[2]) * boundary.stride[2];
      return load(boundary.values + (index + place.step * boundary.step_stride));
    };
    const auto ghost = [&](int axis, T given, T mirror) {
      const T factor = launch.boundaries[field][axis][side].mirror_factor;
      return factor == 0 ? given : fma(factor, mirror, given);
    };

    if (has_ghosts(0, place.x, width)) {
      const int edge = launch.inside[0][side] - place.x;
#pragma unroll
      for (int row = 1; row <= Rows; ++row) {
        const T given = value(0, row - 1, 0);
#pragma unroll
        for (int cell = 0; cell < width; ++cell) {
          if (cell == edge) plane[row][cell + 2 * side] = ghost(0, given, plane[row][cell + 1]);
        }
      }
    }
    if (Axes == 3 && has_ghosts(1, place.y, Rows)) {
      const int edge = launch.inside[1][side] - place.y;
#pragma unroll
      for (int cell = 1; cell <= width; ++cell) {
        const T given = value(1, 0, cell - 1);
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
          if (row == edge) plane[row + 2 * side][cell] = ghost(1, given, plane[row + 1][cell]);
        }
      }
    }
    if (has_ghosts(2, place.z, 1)) {
#pragma unroll
      for (int k = 0; k < Rows * width; ++k) {
        (side == 0 ? near.below : near.above).rows[field][k / width].cells[k % width] =
            ghost(2, value(2, k / width, k % width), plane[k / width + 1][k % width + 1]);
      }
    }
  }
}

/// Adds the sources in a patch, and then records its receivers. `own` has a bit for each cell that no other thread
/// records, row after row.
template <class T, int Fields, int Rows>
__device__ __forceinline__ static void visit_points(const FusedPoints<T>& points, const PatchPlace& place, unsigned own,
                                                    long row_pitch, long plane_pitch, Patch<T, Fields, Rows>& patch) {
  constexpr int width = Vector<T>::width;
  const long first = place.x + place.y * row_pitch + place.z * plane_pitch;
  const int end = points.plane_starts[place.z + 1];
  int next = points.plane_starts[place.z];
#pragma unroll 1
  for (int row = 0; row < Rows && next < end; ++row) {
    const long row_start = first + row * row_pitch;
    for (int past = end; next < past;) {
      const int middle = next + (past - next) / 2;
      points.list[middle].offset < row_start ? next = middle + 1 : past = middle;
    }
#pragma unroll 1
    for (int n = next; n < end && points.list[n].offset < row_start + width; ++n) {
      const FusedPoint& point = points.list[n];
      const int cell = row * width + static_cast<int>(point.offset - row_start);
      const int wanted = point.field * Rows * width + cell;
      const auto at = [&](int k) -> T& { return patch.rows[k / (Rows * width)][k / width % Rows].cells[k % width]; };
      T value = 0;
#pragma unroll
      for (int k = 0; k < Fields * Rows * width; ++k) value = k == wanted ? at(k) : value;
      if (!point.records) {
        value += points.amounts[place.step * points.amounts_stride + point.column];
      } else if ((own >> cell & 1U) != 0) {
        points.traces[place.step * points.traces_stride + point.column] = value;
      }
#pragma unroll
      for (int k = 0; k < Fields * Rows * width; ++k) at(k) = k == wanted ? value : at(k);
    }
  }
}

}  // namespace halox::kernels::portable
// NOLINTEND(*-c-arrays)
