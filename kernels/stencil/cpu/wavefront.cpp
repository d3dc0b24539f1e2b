#include "kernels/stencil/cpu/wavefront.hpp"

#include "kernels/stencil/cpu/boundary_fill.hpp"
#include "kernels/stencil/scratch.hpp"

namespace halox::kernels {
namespace {

template <class T>
constexpr Index line_cells = cache_line_bytes / sizeof(T);

constexpr Index updates_between_progress_calls = Index{1} << 16U;

}  // namespace

template <class T>
Wavefront<T>::Wavefront(const Scheme<T>& scheme, const Tuning& tuning)
    : scheme_(scheme),
      points_(points_in_sweep_order<T>(scheme.stencil)),
      weights_(weights_of<T>(scheme.stencil, points_.data())),
      kernels_(vector_kernels<T>(scheme.stencil, tuning.instruction_set)),
      streaming_(tuning.streaming),
      radius_(std::max(scheme.geometry.reach.low[2], scheme.geometry.reach.high[2])),
      levels_(tuning.depth + 1) {
  // A star reads its lowest planes only straight below the cell, so the result can overwrite them while they are
  // still in L1. In 2-D it can even overwrite the rows being updated, since the kernel holds those in registers.
  lag_ = radius_ + kernels_.planes;
  if (kernels_.may_overwrite_lowest_planes) {
    lag_ = scheme.stencil.axes == 2 ? radius_ : std::max<Index>(radius_, kernels_.planes);
  }
  if (tuning.depth == 1) return;

  const Index3 widest = widest_tile(scheme.geometry, scheme.layout.shape.box, tuning);
  ring_row_pitch_ = odd_pitch(widest[0] + line_cells<T>, line_cells<T>);
  ring_plane_pitch_ = odd_pitch(ring_row_pitch_ * widest[1], line_cells<T>);
  const Index slots = kernels_.planes + tuning.depth * radius_ + (tuning.depth - 2) * lag_;
  ring_memory_ = make_cpu_device(1)->allocate((slots * ring_plane_pitch_ + 4 * line_cells<T>)*sizeof(T));
  ring_.resize(slots + kernels_.planes + 2 * radius_);
}

template <class T>
void Wavefront<T>::advance(const Levels<T>& levels, const Box& tile, int steps, const Progress& progress) {
  plan_levels(tile, steps);
  const Index wave_updates = tile.extent(0) * tile.extent(1) * kernels_.planes * steps;
  Index updates = 0;

  // Starting here puts the tile's first plane at the start of a slab, so that its slabs are whole.
  const Index last_level_start = tile.lo[2] + (steps - 1) * radius_;
  const Index start = last_level_start - round_up(last_level_start - levels_[1].computed.lo[2], kernels_.planes);
  for (Index front = start; front < tile.hi[2] + (steps - 1) * radius_; front += kernels_.planes) {
    for (int level = 1; level <= steps; ++level) {
      const Level& here = levels_[level];
      const Index z = front - (level - 1) * radius_;
      const Index begin = std::max(z, here.computed.lo[2]);
      const Index end = std::min(z + kernels_.planes, here.computed.hi[2]);
      if (begin < end) {
        // The planes below a low z boundary mirror planes above it, which exist only by now.
        if (level > 1 && begin == here.computed.lo[2]) fill_boundaries(level - 1, 2, begin - radius_, 0);
        aim_prefetch(levels.current, level, front);
        compute(levels, level, begin, static_cast<int>(end - begin));
      }
      if (here.has_boundaries) {
        fill_boundaries(level, 0, begin, end);
        fill_boundaries(level, 1, begin, end);
        fill_boundaries(level, 2, std::max<Index>(z, 0), z + kernels_.planes);
      }
    }
    updates += wave_updates;
    if (progress && updates >= updates_between_progress_calls) {
      progress();
      updates = 0;
    }
  }
  if (streaming_) kernels_.fence();
}

template <class T>
void Wavefront<T>::plan_levels(const Box& tile, int steps) {
  const Geometry& geometry = scheme_.geometry;
  steps_ = steps;
  origin_ = geometry.read(tile, steps).lo;
  origin_[0] -= wrap(origin_[0] - scheme_.layout.block.lo[0], line_cells<T>);

  for (int level = 1; level <= steps; ++level) {
    Level& here = levels_[level];
    const bool last = level == steps;
    here.computed = geometry.computed(tile, steps - level);
    here.has_boundaries = false;
    if (!last) {
      const Box read_by_next = geometry.read(tile, steps - level);
      here.has_boundaries = read_by_next != here.computed;
      for (int axis = 0; axis < 3; ++axis) {
        for (const int side : {low_side, high_side}) {
          here.boundary_ghosts[axis][side] = geometry.boundary_ghosts(read_by_next, axis, side);
        }
      }
    }
    Slab<T>& slab = here.slab;
    slab.x_begin = here.computed.lo[0] - origin_[0];
    slab.x_end = here.computed.hi[0] - origin_[0];
    slab.y_begin = here.computed.lo[1] - origin_[1];
    slab.y_end = here.computed.hi[1] - origin_[1];
    slab.exact = last;
    const bool overwrites_what_it_read = steps == 1 && scheme_.stencil.has_two_levels();
    slab.streaming = last && streaming_ && !overwrites_what_it_read;
    slab.grid_row_pitch = scheme_.layout.shape.row_pitch;
    slab.grid_plane_pitch = scheme_.layout.shape.plane_pitch;
    slab.term = scheme_.term;
    slab.faces = scheme_.faces;
    slab.constant_term = scheme_.constant_term;
  }

  if (steps == 1) return;
  ring_size_ = kernels_.planes + steps * radius_ + (steps - 2) * lag_;
  T* const first = reinterpret_cast<T*>(ring_memory_.get()) + 2 * line_cells<T>;
  for (Index entry = 0; entry < std::ssize(ring_); ++entry) {
    ring_[entry] = first + entry % ring_size_ * ring_plane_pitch_;
  }
}

template <class T>
void Wavefront<T>::compute(const Levels<T>& levels, int level, Index z, int planes) {
  Slab<T>& slab = levels_[level].slab;
  PlaneTable in;
  PlaneTable out;
  slab.in = level == 1 ? grid_planes(in, levels.current, z, planes, radius_) : ring_planes(level - 1, z);
  slab.out = level == steps_ ? grid_planes(out, levels.next, z, planes, 0) : ring_planes(level, z);
  slab.planes = planes;
  slab.grid_offset = scheme_.layout.shape.offset({origin_[0], origin_[1], z});

  PlaneTable previous;
  if (scheme_.stencil.has_two_levels()) {
    slab.previous = level > 2 ? ring_planes(level - 2, z)
                              : grid_planes(previous, level == 1 ? levels.previous : levels.current, z, planes, 0);
    if (level == steps_ && level > 1) keep_level_before_last(levels.before_next, z, planes);
  }
  kernels_.update(weights_, slab);
}

template <class T>
void Wavefront<T>::keep_level_before_last(T* grid, Index z, int planes) const {
  const Slab<T>& slab = levels_[steps_].slab;
  PlaneTable table;
  Slab<T> copy = slab;
  copy.out = grid_planes(table, grid, z, planes, 0);
  kernels_.copy(copy);
}

// The levels share out the prefetching of what the next wave will read, so memory is busy all the time.
template <class T>
void Wavefront<T>::aim_prefetch(const T* grid, int level, Index front) {
  Slab<T>& slab = levels_[level].slab;
  slab.prefetch_count = 0;
  const Index z = front + kernels_.planes + radius_;
  const ArrayShape& shape = scheme_.layout.shape;
  if (!streaming_ || z + kernels_.planes > shape.box.hi[2]) return;
  const int rows = kernels_.rows * kernels_.planes;
  const int first = steps_ > rows ? 2 : 1;
  if (level < first) return;
  for (int row = level - first; row < rows; row += steps_) {
    slab.prefetch[slab.prefetch_count++] =
        grid + shape.offset({origin_[0], origin_[1] + row % kernels_.rows, z + row / kernels_.rows});
  }
}

template <class T>
void Wavefront<T>::fill_boundaries(int level, int axis, Index z_begin, Index z_end) {
  for (const int side : {low_side, high_side}) {
    const Box& all = levels_[level].boundary_ghosts[axis][side];
    const Box ghosts = all.with_range(2, std::max(all.lo[2], z_begin), std::min(all.hi[2], z_end));
    if (ghosts.empty()) continue;
    fill_boundary(scheme_, axis, side, ghosts, ring_row_pitch_, [&](const Index3& cell) {
      return *ring_planes(level, cell[2]).plane + (cell[1] - origin_[1]) * ring_row_pitch_ + cell[0] - origin_[0];
    });
  }
}

template <class T>
Planes<T> Wavefront<T>::grid_planes(PlaneTable& table, T* grid, Index z, int planes, Index reach) const {
  const ArrayShape& shape = scheme_.layout.shape;
  T* const first = grid + shape.offset({origin_[0], origin_[1], z - reach});
  for (Index plane = 0; plane < planes + 2 * reach; ++plane) table[plane] = first + plane * shape.plane_pitch;
  return {table.data() + reach, shape.row_pitch};
}

template <class T>
Planes<T> Wavefront<T>::ring_planes(int level, Index z) const {
  // Counted from the tile's lowest plane at the last level, so never negative.
  const auto lowest = static_cast<std::uint64_t>(z - origin_[2] + (steps_ - level) * lag_);
  return {&ring_[lowest % ring_size_ + radius_], ring_row_pitch_};
}

template class Wavefront<float>;
template class Wavefront<double>;

}  // namespace halox::kernels
