#include "kernels/stage/cpu/tile_schedule.hpp"

#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::kernels {
namespace {

Index width_along(const Halo& halo, int axis) { return halo.low[axis] + halo.high[axis]; }

/// How far a part that begins with the sweep `first` has shrunk by the sweep `now`.
Halo lag_since(const Sweep& first, const Sweep& now) {
  Halo lag = now.lag;
  for (int axis = 0; axis < 3; ++axis) {
    lag.low[axis] += first.reach.low[axis] - first.lag.low[axis];
    lag.high[axis] += first.reach.high[axis] - first.lag.high[axis];
  }
  return lag;
}

/// The slowest axis that gives each thread room for all sweeps, or else the one that gives the most.
int axis_to_share(const HollowBox& cells, std::span<const Sweep> sweeps, int threads) {
  const bool has_caps = !cells.hole.empty() && cells.hole.extent(2) < cells.box.extent(2);
  const Halo lag = lag_since(sweeps.front(), sweeps.back());
  const auto room = [&](int axis) {
    if (axis == 2 && has_caps) return Index{0};  // Two threads would get all the work.
    const Index each = std::max<Index>(width_along(lag, axis) / std::ssize(sweeps), 1);
    return std::min(cells.box.extent(axis) / each, threads * std::ssize(sweeps));
  };
  const int across_rows = room(2) >= room(1) ? 2 : 1;
  return room(across_rows) >= std::min<Index>(room(0), threads) ? across_rows : 0;
}

/// So that no seam reads what another writes, boundary ghosts included.
std::size_t sweeps_that_fit(std::span<const Sweep> sweeps, int axis, Index slab_width) {
  Halo reach;
  for (std::size_t n = 0; n < sweeps.size(); ++n) {
    reach = widest(reach, sweeps[n].reach);
    if (width_along(lag_since(sweeps.front(), sweeps[n]), axis) + width_along(reach, axis) > slab_width) return n;
  }
  return sweeps.size();
}

}  // namespace

void TileSchedule::run(std::span<const Sweep> sweeps, const HollowBox& part, const Update& update,
                       const Progress& progress) {
  // A rim is a tube and its caps, which threads can share evenly along different axes.
  const Box tube = part.hole.empty() ? part.box : part.box.with_range(2, part.hole.lo[2], part.hole.hi[2]);
  run_part({sweeps, update, progress}, {tube, part.hole});
  run_part({sweeps, update, progress}, {part.box, tube});
}

void TileSchedule::run_part(const Work& work, const HollowBox& part) {
  if (part.box.empty() || part.hole == part.box) return;
  parts_.clear();
  for (const Sweep& sweep : work.sweeps) {
    parts_.push_back({cells_in_part(sweep, block_, part), parts_.size(), sweep.lag.high});
  }
  if (threads_ == 1) return take(work, parts_, 0);
  for (std::span<const SweepPart> left = parts_; !bounds_of(left).empty();) left = left.subspan(take_some(work, left));
}

std::size_t TileSchedule::take_some(const Work& work, std::span<const SweepPart> parts) const {
  const std::span<const Sweep> sweeps = work.sweeps.subspan(parts.front().number);
  const Box box = bounds_of(parts);
  const int axis = axis_to_share({box, parts.front().cells.hole}, sweeps, threads_);
  parts = parts.first(std::max<std::size_t>(sweeps_that_fit(sweeps, axis, box.extent(axis) / threads_), 1));

  // The two sides of the seam before slab `n`. The outer ends have none, and nor has a sweep that goes alone.
  const auto seam = [&](Index n, std::size_t sweep) {
    const Index middle = box.lo[axis] + even_cut(box.extent(axis), threads_, n);
    const bool has_none = n == 0 || n == threads_ || parts.size() == 1;
    const Halo lag = has_none ? Halo{} : lag_since(sweeps.front(), work.sweeps[sweep]);
    return box.with_range(axis, middle - lag.high[axis], middle + lag.low[axis]);
  };
  take_in_shares(work, parts, threads_, [&](Index slab, std::size_t sweep) {
    return box.with_range(axis, seam(slab, sweep).hi[axis], seam(slab + 1, sweep).lo[axis]);
  });
  take_in_shares(work, parts, parts.size() > 1 ? threads_ - 1 : 0,
                 [&](Index n, std::size_t sweep) { return seam(n + 1, sweep); });
  return parts.size();
}

// A vector may reach into another share, but those lanes are neither used nor stored.
template <class CellsOf>
void TileSchedule::take_in_shares(const Work& work, std::span<const SweepPart> parts, Index shares,
                                  CellsOf cells_of) const {
  parallel_ranges(threads_, shares, [&](Index begin, Index end, int thread) {
    for (Index share = begin; share < end; ++share) {
      std::vector<SweepPart> mine(parts.begin(), parts.end());
      for (SweepPart& part : mine) part.cells.box = part.cells.box.intersect(cells_of(share, part.number));
      take(work, mine, thread);
    }
  });
}

void TileSchedule::take(const Work& work, std::span<const SweepPart> parts, int thread) const {
  const Progress none;
  const auto update = [&work, thread](std::size_t sweep, const Box& cells) { work.update(sweep, cells, thread); };
  tiles_.advance(parts, update, thread == 0 ? work.progress : none);
  if (fence_ != nullptr) fence_();
}

}  // namespace halox::kernels
