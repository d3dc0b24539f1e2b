#include "kernels/stencil/cpu/skewed_tiles.hpp"

#include "kernels/stencil/cpu/boundary_fill.hpp"

namespace halox::kernels {
namespace {

constexpr Index updates_between_progress_calls = Index{1} << 16U;
constexpr Index fewest_cells_in_a_wave = Index{1} << 14U;  // Repays the work around the kernel.
constexpr Index open_end = Index{1} << 62U;

template <class T>
Box bounds_of(std::span<Step<T>> steps) {
  Box bounds{{open_end, open_end, open_end}, {-open_end, -open_end, -open_end}};
  for (const Step<T>& step : steps) {
    for (int axis = 0; axis < 3 && !step.cells.box.empty(); ++axis) {
      bounds.lo[axis] = std::min(bounds.lo[axis], step.cells.box.lo[axis]);
      bounds.hi[axis] = std::max(bounds.hi[axis], step.cells.box.hi[axis]);
    }
  }
  return bounds;
}

template <class Visit>
void for_each_box(const HollowBox& cells, const Box& within, Visit visit) {
  const Box box = cells.box.intersect(within);
  const Box hole = cells.hole.intersect(box);
  if (box.empty()) return;
  if (hole.empty()) return visit(box);
  for (const Box& part : shell(box, hole)) visit(part);
}

}  // namespace

template <class T>
SkewedTiles<T>::SkewedTiles(const Scheme<T>& scheme, const Tuning& tuning)
    : scheme_(scheme),
      streaming_(tuning.streaming),
      points_(points_in_sweep_order<T>(scheme.stencil)),
      weights_(weights_of<T>(scheme.stencil, points_.data())),
      kernels_(vector_kernels<T>(scheme.stencil, tuning.instruction_set)) {
  for (int axis = 0; axis < 3; ++axis) {
    skew_[axis] = round_up(lag_along(scheme.geometry, axis), grain[axis]);
    has_mirrors_ = has_mirrors_ || std::ranges::any_of(scheme.geometry.boundaries[axis], mirrors);
  }
  for (const int axis : {0, 1}) {
    wave_[axis] = round_up(std::clamp<Index>(tuning.tile[axis], 1, scheme.layout.block.extent(axis)), grain[axis]);
  }
  // A wave reads a radius above and below itself, so a wide stencil needs a thick one.
  const Index bundles = divide_up(fewest_cells_in_a_wave, wave_[0] * wave_[1] * kernels_.planes);
  wave_[2] = std::max(bundles, scheme.stencil.axes == 3 ? skew_[2] : 1) * kernels_.planes;
}

template <class T>
void SkewedTiles<T>::advance(std::span<Step<T>> steps, const Progress& progress) const {
  const Box bounds = bounds_of(steps);
  if (bounds.empty()) return;
  Index3 tiles{1, 1, 1};
  for (const int axis : {0, 1}) {
    tiles[axis] = divide_up(std::min(bounds.extent(axis), scheme_.layout.block.extent(axis)), wave_[axis]);
  }
  const Index last_front = bounds.hi[2] + (std::ssize(steps) - 1) * skew_[2];
  Index updates = 0;
  for_each_cell(Box{{}, tiles}, [&](const Index3& tile) {
    Box wave;
    for (const int axis : {0, 1}) {
      wave = wave.with_range(axis, cut(bounds, axis, tile[axis], tiles[axis]),
                             cut(bounds, axis, tile[axis] + 1, tiles[axis]));
    }
    for (Index front = bounds.lo[2]; front < last_front; front += wave_[2]) {
      wave = wave.with_range(2, front, front + wave_[2]);
      take_steps(steps, wave);
      updates += wave.intersect(bounds).volume() * std::ssize(steps);
      if (progress && updates >= updates_between_progress_calls) {
        progress();
        updates = 0;
      }
    }
  });
  if (streaming_) kernels_.fence();
}

template <class T>
Index SkewedTiles<T>::cut(const Box& bounds, int axis, Index number, Index count) const {
  if (number == 0 || number == count) return number == 0 ? -open_end : open_end;
  const Index first = bounds.lo[axis] - wrap(bounds.lo[axis] - scheme_.layout.block.lo[axis], grain[axis]);
  return first + even_cut(divide_up(bounds.hi[axis] - first, grain[axis]), count, number) * grain[axis];
}

template <class T>
void SkewedTiles<T>::take_steps(std::span<Step<T>> steps, Box wave) const {
  for (Step<T>& step : steps) {
    const bool is_first = &step == steps.data();
    const bool is_read_again = steps.size() > 1 || step.change || scheme_.stencil.has_two_levels();
    for_each_box(step.cells, wave, [&](const Box& cells) {
      if (!is_first && has_mirrors_) fill_mirrors(step.in, cells);
      Slab<T> slab = slab_of(step, cells);
      slab.streaming = streaming_ && !is_read_again;
      if (streaming_ && is_first) slab.prefetch_lead = to_next_row();  // Later steps find their cells in the cache.
      kernels_.update(weights_, slab);
      if (step.change) add_change(step, cells.intersect(scheme_.layout.block));
    });
    wave = wave.shifted({-skew_[0], -skew_[1], -skew_[2]});
  }
}

template <class T>
Index SkewedTiles<T>::to_next_row() const {
  const ArrayShape& shape = scheme_.layout.shape;
  return std::array{wave_[0], kernels_.planes * shape.plane_pitch, shape.row_pitch}[scheme_.stencil.axes - 1];
}

// Just before they are read: all their mirrors lie within the stencil's reach too, so they are at the right step.
template <class T>
void SkewedTiles<T>::fill_mirrors(T* field, const Box& cells) const {
  const Geometry& geometry = scheme_.geometry;
  const Box read = geometry.reach.around(cells);
  for (int axis = 0; axis < 3; ++axis) {
    const Box across = geometry.reach.corners ? read : cells.with_range(axis, read.lo[axis], read.hi[axis]);
    for (const int side : {low_side, high_side}) {
      if (!mirrors(geometry.boundaries[axis][side])) continue;
      fill_boundary(scheme_, axis, side, geometry.boundary_ghosts(across, axis, side), field);
    }
  }
}

template <class T>
Slab<T> SkewedTiles<T>::slab_of(const Step<T>& step, const Box& cells) const {
  const ArrayShape& shape = scheme_.layout.shape;
  const Index into_line = wrap(cells.lo[0] - scheme_.layout.block.lo[0], grain[0]);
  return {.in = step.in,
          .out = step.out,
          .term = scheme_.term,
          .constant_term = scheme_.constant_term,
          .faces = scheme_.faces,
          .origin = shape.offset(cells.lo) - into_line,
          .row_pitch = shape.row_pitch,
          .plane_pitch = shape.plane_pitch,
          .x_begin = into_line,
          .x_end = into_line + cells.extent(0),
          .rows = cells.extent(1),
          .planes = cells.extent(2)};
}

template <class T>
void SkewedTiles<T>::add_change(Step<T>& step, const Box& cells) const {
  const ArrayShape& shape = scheme_.layout.shape;
  for_each_patch(cells, shape.row_pitch, [&](const Index3& first, const Patch& patch) {
    const Index offset = shape.offset(first);
    step.change->add([&](Summand summand, int least_top) {
      return kernels_.sum(summand, step.out + offset, step.in + offset, patch, least_top);
    });
  });
}

template class SkewedTiles<float>;
template class SkewedTiles<double>;

}  // namespace halox::kernels
