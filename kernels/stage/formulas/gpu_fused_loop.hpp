// Temporal blocking on a GPU: up to four steps in one pass over memory, for stars of radius 1.
//
// A block of threads marches along z over a tile. In each turn one new plane arrives, and each step computes the plane
// behind that of the step before it:
//
//   plane    z-4   z-3   z-2   z-1    z   z+1 ... z+3
//   input                 r     r     *    on their way
//   step 1          r     r     *
//   step 2    r     r     *                 r: kept in registers
//   ...                                     *: new in this turn
//
// A thread finds its neighbours along x by shuffles, and along y in shared memory. Each step leaves one more ring of
// the tile with values that mean nothing, so tiles overlap. Computing those costs a warp no more than skipping them.
#pragma once

#include "kernels/stage/formulas/gpu_fused_patch.hpp"

// NOLINTBEGIN(*-c-arrays)
namespace halox::kernels::portable {

/// What a formula sees of the fields.
template <class Near, class Coefficients>
struct Star {
  const Near& near;
  int row, cell;
  const Coefficients& coefficients;  ///< Of the row.

  template <int Field, int Dx, int Dy, int Dz>
  [[nodiscard]] __device__ __forceinline__ typename Near::Value at() const {
    return near.template at<Field, Dx, Dy, Dz>(row, cell);
  }
};

struct NoCoefficients {
  __device__ int operator()(long /*offset*/) const { return 0; }
};

template <int Axes, int Fields, int MostSteps, class T>
class FusedMarch {
 public:
  static constexpr FusedShape shape = fused_shape(Axes, Fields, MostSteps, sizeof(T));
  static constexpr int threads = 32 * shape.warps;

  __device__ FusedMarch(const FusedLaunch<T>& launch, long row_pitch, long plane_pitch,
                        const T* const (&inputs)[Fields], T* const (&outputs)[Fields])
      : launch_(launch), row_pitch_(row_pitch), plane_pitch_(plane_pitch), inputs_(inputs), outputs_(outputs) {}

  /// formula(star, x, y, z, offset, step, results) updates one cell. Its place is always one that the tables have.
  /// coefficients(offset) may load what the cells of one row of a patch need of those.
  template <class Formula, class Load = NoCoefficients>
  __device__ __forceinline__ void run(Formula formula, Load coefficients = {}) {
    if (!find_patch()) return;
    const int first = own_begin_ - launch_.steps;
    read_ += clamped(first, launch_.read[2]) * plane_pitch_;
    long written = x_ + y_ * row_pitch_ + own_begin_ * plane_pitch_;
#pragma unroll
    for (int slot = 0; slot < ahead; ++slot) fetch(first + slot, slot);

    // With fewer steps than levels, the first levels only hand their planes on.
    const unsigned idle_levels = (1U << (levels - launch_.steps)) - 1;
    unsigned unusual_levels = 0;
    int usual_until = first - 1;  // No earlier plane is unusual.
    Plane below[levels]{};
    Plane centre[levels]{};
#pragma unroll 1
    for (int z = first, slot = 0; z < own_end_ + levels; ++z, slot = slot + 1 == ahead ? 0 : slot + 1) {
      if constexpr (Axes == 3) share_edge_rows(centre);
      unusual_levels <<= 1U;
      if (z > usual_until) {
        unusual_levels |= is_unusual(z - 1) ? 1 : 0;
        const bool may_be_next =
            warp_is_at_a_boundary_ || launch_.points.plane_starts != nullptr || z <= launch_.inside[2][0];
        usual_until = may_be_next ? z : launch_.inside[2][1];
      }
      wait_for_copies<ahead - 1>();
      Plane newest;
#pragma unroll
      for (int n = 0; n < Fields * rows; ++n) newest.rows[n / rows][n % rows] = *fetched(slot, n);
#pragma unroll
      for (int level = 0; level < levels; ++level) {
        const Planes planes{below[level], centre[level], newest};
        if (((unusual_levels | idle_levels) >> level & 1U) == 0) {
          newest = step<false>(level, z - level - 1, formula, coefficients, planes);
        } else {
          const bool is_idle = level < levels - 2 && (idle_levels >> level & 1U) != 0;
          newest = is_idle ? planes.centre : step<true>(level, z - level - 1, formula, coefficients, planes);
        }
        below[level] = planes.centre;
        centre[level] = planes.above;
        if (level == 0) fetch(z + ahead, slot);
      }
      if (z - levels < own_begin_) continue;
      store(written, newest);
      written += plane_pitch_;
    }
  }

 private:
  static constexpr int levels = shape.most_steps;
  static constexpr int rows = shape.rows;
  static constexpr int width = shape.width;
  static constexpr int border = shape.border;
  static constexpr int warps = shape.warps;
  static constexpr int ahead = planes_fetched_ahead(compiled_capability);
  static constexpr unsigned all_cells = (1U << rows * width) - 1;

  using Plane = Patch<T, Fields, rows>;
  using Near = Neighborhood<T, Fields, rows>;

  struct Planes {
    Plane below, centre, above;
  };

  /// Returns false for a warp that has nothing to do.
  __device__ __forceinline__ bool find_patch() {
    int number = 0;
    while (blockIdx.x >= launch_.boxes[number].end_block) ++number;
    const FusedBox& box = launch_.boxes[number];
    const unsigned tile = blockIdx.x - box.first_block;
    const unsigned tile_row = tile / box.tiles_x;
    const int warp = static_cast<int>(threadIdx.x / 32);

    constexpr int own_cells = 32 * width - 2 * border;
    const int tile_x = static_cast<int>(tile % box.tiles_x);
    const int own_x = box.aligned_x + (Axes == 3 ? tile_x : tile_x * warps + warp) * own_cells;
    const int own_rows = Axes == 3 ? warps * rows - 2 * launch_.steps : 1;
    const int own_y = box.lo[1] + static_cast<int>(tile_row % box.tiles_y) * own_rows;
    x_ = own_x - border + static_cast<int>(threadIdx.x % 32) * width;
    y_ = Axes == 3 ? own_y - launch_.steps + warp * rows : own_y;
    own_begin_ = box.lo[2] + static_cast<int>(tile_row / box.tiles_y) * box.march;
    own_end_ = min(own_begin_ + box.march, box.hi[2]);

#pragma unroll
    for (int n = 0; n < rows * width; ++n) {
      const int x = x_ + n % width;
      const int y = y_ + n / width;
      const bool in_x = x >= max(own_x, box.lo[0]) && x < min(own_x + own_cells, box.hi[0]);
      if (in_x && y >= own_y && y < min(own_y + own_rows, box.hi[1])) own_ |= 1U << n;
    }
    // A thread with no cells to read reads the nearest, so that all are alike.
    const int first_row = clamped(y_, launch_.read[1]);
    read_ = clamped(x_, launch_.read[0]) + first_row * row_pitch_;
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      read_offsets_[row] = (clamped(y_ + row, launch_.read[1]) - first_row) * row_pitch_;
    }
    const auto has_an_edge = [&](int axis, int first, unsigned count) {
      return static_cast<unsigned>(launch_.inside[axis][0] - first) < count ||
             static_cast<unsigned>(launch_.inside[axis][1] - first) < count;
    };
    is_at_a_boundary_ = has_an_edge(0, x_, width) || (Axes == 3 && has_an_edge(1, y_, rows));
    warp_is_at_a_boundary_ = __any_sync(~0U, is_at_a_boundary_);
    return own_x < box.hi[0];
  }

  /// Shared memory is a table with a vector for each thread in each line, so that no two lanes want one bank.
  [[nodiscard]] __device__ __forceinline__ static unsigned shared_address_of(unsigned thread) {
    extern __shared__ float4 shared[];
    auto address = static_cast<unsigned>(__cvta_generic_to_shared(shared + thread % threads));
    asm volatile("" : "+r"(address));  // Or it would be worked out anew at each use.
    return address;
  }
  [[nodiscard]] __device__ __forceinline__ static Vector<T>* in_line(int line, unsigned address) {
    return static_cast<Vector<T>*>(__cvta_shared_to_generic(address + line * threads * sizeof(Vector<T>)));
  }
  [[nodiscard]] __device__ __forceinline__ Vector<T>* fetched(int slot, int row_of_all_fields) const {
    return in_line(slot * Fields * rows + row_of_all_fields, own_shared_);
  }
  [[nodiscard]] __device__ __forceinline__ static Vector<T>& edge_row(int level, int field, int side,
                                                                      unsigned address) {
    return *in_line(ahead * Fields * rows + (level * Fields + field) * 2 + side, address);
  }

  __device__ __forceinline__ void fetch(int z, int slot) {
    if (z < own_end_ + launch_.steps) {
#pragma unroll
      for (int n = 0; n < Fields * rows; ++n) {
        start_copy(fetched(slot, n), inputs_[n / rows] + read_ + read_offsets_[n % rows]);
      }
      if (z >= launch_.read[2][0] && z < launch_.read[2][1]) read_ += plane_pitch_;
    }
    end_group_of_copies();
  }

  __device__ __forceinline__ void share_edge_rows(const Plane (&centre)[levels]) const {
    __syncthreads();  // All have read those of the last turn.
#pragma unroll
    for (int n = 0; n < levels * Fields; ++n) {
      const auto& own = centre[n / Fields].rows[n % Fields];
      edge_row(n / Fields, n % Fields, 0, own_shared_) = own[0];
      edge_row(n / Fields, n % Fields, 1, own_shared_) = own[rows - 1];
    }
    __syncthreads();
  }

  __device__ __forceinline__ void gather_plane(int level, const Plane& centre, Near& near) const {
#pragma unroll
    for (int field = 0; field < Fields; ++field) {
      auto& plane = near.plane[field];
      const auto set_row = [&](int row, const Vector<T> from) {
#pragma unroll
        for (int cell = 0; cell < width; ++cell) plane[row + 1][cell + 1] = from.cells[cell];
      };
#pragma unroll
      for (int row = 0; row < rows; ++row) {
        const Vector<T>& own = centre.rows[field][row];
        set_row(row, own);
        plane[row + 1][0] = __shfl_up_sync(~0U, own.cells[width - 1], 1);
        plane[row + 1][width + 1] = __shfl_down_sync(~0U, own.cells[0], 1);
      }
      if constexpr (Axes == 3) {
        set_row(-1, edge_row(level, field, 1, shared_before_));
        set_row(rows, edge_row(level, field, 0, shared_after_));
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ bool is_a_first_or_last_plane(int z) const {
    return z == launch_.inside[2][0] || z == launch_.inside[2][1];
  }

  /// Whether this warp has a boundary, a source or a receiver to look for in a plane.
  [[nodiscard]] __device__ __forceinline__ bool is_unusual(int z) const {
    if (warp_is_at_a_boundary_ || is_a_first_or_last_plane(z)) return true;
    const int* const starts = launch_.points.plane_starts;
    return starts != nullptr && z == clamped(z, launch_.computed[2]) && load(starts + z) != load(starts + z + 1);
  }

  /// Each kind has its own arithmetic. If they met before it, each value that a boundary may change would need a copy.
  template <bool IsUnusual, class Formula, class Load>
  __device__ __forceinline__ Plane step(int level, int plane, Formula formula, Load coefficients,
                                        const Planes& planes) const {
    const PatchPlace place{x_, y_, plane, level - (levels - launch_.steps)};
    Near near;
    near.below = planes.below;
    near.above = planes.above;
    gather_plane(level, planes.centre, near);
    if (IsUnusual && (is_at_a_boundary_ || is_a_first_or_last_plane(plane))) {
      apply_boundaries<Axes>(launch_, opaque(place), near);
    }

    Plane next;
    const int z = clamped(plane, launch_.computed[2]);
    const int x = clamped(x_, launch_.read[0]);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const int y = clamped(y_ + row, launch_.computed[1]);
      const long here = z * plane_pitch_ + (y * static_cast<int>(row_pitch_) + x);
      const auto of_row = coefficients(here);
#pragma unroll
      for (int cell = 0; cell < width; ++cell) {
        T results[Fields];
        formula(Star<Near, decltype(of_row)>{near, row, cell, of_row}, x + cell, y, z, here + cell, place.step,
                results);
#pragma unroll
        for (int field = 0; field < Fields; ++field) next.rows[field][row].cells[cell] = results[field];
      }
    }

    if (IsUnusual && launch_.points.plane_starts != nullptr && plane == z) {
      const unsigned own = plane >= own_begin_ && plane < own_end_ ? own_ : 0;
      visit_points(launch_.points, opaque(place), own, row_pitch_, plane_pitch_, next);
    }
    return next;
  }

  /// Keeps the compiler from working out, before the loop, all that a rare branch may need. That would fill the
  /// registers.
  __device__ __forceinline__ static PatchPlace opaque(PatchPlace place) {
    asm volatile("" : "+r"(place.x), "+r"(place.y));
    return place;
  }

  __device__ __forceinline__ void store(long first, const Plane& plane) const {
    const auto row_of = [&](int n) { return outputs_[n / rows] + first + n % rows * row_pitch_; };
    if (own_ == all_cells) {
#pragma unroll
      for (int n = 0; n < Fields * rows; ++n) *reinterpret_cast<Vector<T>*>(row_of(n)) = plane.rows[n / rows][n % rows];
    } else if (own_ != 0) {
#pragma unroll
      for (int k = 0; k < Fields * rows * width; ++k) {
        const int n = k / width;
        if ((own_ >> k % (rows * width) & 1U) != 0) {
          row_of(n)[k % width] = plane.rows[n / rows][n % rows].cells[k % width];
        }
      }
    }
  }

  const FusedLaunch<T>& launch_;
  long row_pitch_;
  long plane_pitch_;
  const T* const (&inputs_)[Fields];
  T* const (&outputs_)[Fields];

  unsigned own_shared_ = shared_address_of(threadIdx.x);
  unsigned shared_before_ = shared_address_of(threadIdx.x - 32);  ///< Of the threads beside this one along y.
  unsigned shared_after_ = shared_address_of(threadIdx.x + 32);

  int x_ = 0;  ///< Of the patch's first cell.
  int y_ = 0;
  unsigned own_ = 0;   ///< A bit for each cell of the patch that this thread stores.
  int own_begin_ = 0;  ///< The planes that it stores.
  int own_end_ = 0;
  long read_ = 0;  ///< The offset of the next plane's first row.
  unsigned read_offsets_[rows]{};
  bool is_at_a_boundary_ = false;  ///< Along x or y.
  bool warp_is_at_a_boundary_ = false;
};

}  // namespace halox::kernels::portable
// NOLINTEND(*-c-arrays)
