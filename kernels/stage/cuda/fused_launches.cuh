// The host's part in a fused pass: it cuts boxes into tiles, and says where boundaries, sources and receivers lie.
#pragma once

#include <numeric>

#include "kernels/grid/cuda/tiling.cuh"
#include "kernels/stage/backend.hpp"
#include "kernels/stage/fusion.hpp"

namespace halox::kernels {

/// For one stage. The scheme is in sweep order, and must outlive this.
template <class T>
class FusedLaunches {
 public:
  using Launch = portable::FusedLaunch<T>;

  FusedLaunches(const Scheme<T>& scheme, const Stage& stage, cudaStream_t stream) : scheme_(scheme), stage_(stage) {
    std::vector<portable::FusedPoint> points;
    for (int n = 0; n < fields(); ++n) {
      const int field = stage.assignments[n].target;
      for (const auto& [cell, column] : scheme.sources[field]) {
        points.push_back({stored_.offset(cell), column, n, false});
      }
      for (const auto& [cell, column] : scheme.receivers) {
        points.push_back({stored_.offset(cell), field * std::ssize(scheme.receivers) + column, n, true});
      }
    }
    if (points.empty()) return;
    std::ranges::stable_sort(points, {}, &portable::FusedPoint::offset);
    std::vector<int> starts(stored_.box.extent(2) + 1);
    for (const portable::FusedPoint& point : points) ++starts[point.offset / stored_.plane_pitch + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    points_ = to_device(points, stream);
    plane_starts_ = to_device(starts, stream);
  }

  [[nodiscard]] unsigned threads() const { return 32 * shape_.warps; }
  [[nodiscard]] int shared_bytes() const { return portable::fused_shared_bytes(axes_, fields(), shape_, capability_); }
  [[nodiscard]] static unsigned blocks_of(const Launch& launch) { return launch.boxes[5].end_block; }

  /// Takes the boxes through some steps, of which the first has this row.
  [[nodiscard]] Launch launch_for(const HollowBox& cells, int steps, Index row) const {
    Launch launch{};
    launch.steps = steps;
    launch.points = points_in(row);
    launch.uniforms_stride = scheme_.uniforms.length;
    std::vector<Box> boxes = cells.boxes();
    boxes.resize(std::size(launch.boxes));
    for (unsigned n = 0, blocks = 0; n < boxes.size(); blocks = launch.boxes[n++].end_block) {
      launch.boxes[n] = tiled(boxes[n], steps, blocks);
    }

    Geometry geometry = scheme_.geometry;
    geometry.reach = stage_.reach;
    const Box computed = geometry.computed(cells.box, steps - 1);
    Box read = stage_.reach.around(computed);
    read = read.with_range(0, vector_of(read.lo[0]), vector_of(read.hi[0] - 1) + 1);
    for (int axis = 0; axis < 3; ++axis) {
      const auto set = [&](auto& range, Index first, Index last) {
        range[0] = from_first_stored(axis, first);
        range[1] = from_first_stored(axis, last);
      };
      set(launch.computed[axis], computed.lo[axis], computed.hi[axis] - 1);
      set(launch.read[axis], read.lo[axis], read.hi[axis] - 1);
      for (const int side : {low_side, high_side}) {
        const Index edge = side == low_side ? 0 : geometry.cells[axis] - 1;
        const bool is_reached = !geometry.periodic(axis) && edge >= computed.lo[axis] && edge < computed.hi[axis];
        launch.inside[axis][side] = is_reached ? from_first_stored(axis, edge) : (2 * side - 1) * far_away;
        for (int n = 0; is_reached && n < fields(); ++n) {
          launch.boundaries[n][axis][side] = boundary(stage_.assignments[n].target, axis, side, row);
        }
      }
    }
    return launch;
  }

 private:
  static constexpr int far_away = 1 << 30;

  [[nodiscard]] int fields() const { return static_cast<int>(stage_.assignments.size()); }
  [[nodiscard]] int from_first_stored(int axis, Index index) const {
    return static_cast<int>(index - stored_.box.lo[axis]);
  }
  [[nodiscard]] Index vector_of(Index x) const { return x - wrap(x - scheme_.layout.block.lo[0], shape_.width); }

  [[nodiscard]] portable::FusedBox tiled(const Box& box, int steps, unsigned first_block) const {
    portable::FusedBox tiled{};
    tiled.first_block = tiled.end_block = first_block;
    if (box.empty()) return tiled;
    for (int axis = 0; axis < 3; ++axis) {
      tiled.lo[axis] = from_first_stored(axis, box.lo[axis]);
      tiled.hi[axis] = from_first_stored(axis, box.hi[axis]);
    }
    tiled.aligned_x = from_first_stored(0, vector_of(box.lo[0]));
    const Index own_cells = Index{32 * shape_.width - 2 * shape_.border} * (axes_ == 3 ? 1 : shape_.warps);
    tiled.tiles_x = divide_up(tiled.hi[0] - tiled.aligned_x, own_cells);
    tiled.tiles_y = axes_ == 3 ? divide_up(box.extent(1), shape_.warps * shape_.rows - 2 * steps) : 1;
    tiled.march = march_for(Index{tiled.tiles_x} * tiled.tiles_y, box.extent(2));
    tiled.end_block += tiled.tiles_x * tiled.tiles_y * divide_up(box.extent(2), tiled.march);
    return tiled;
  }

  /// Each march spends some turns before its first result, and the last wave of blocks leaves multiprocessors idle.
  /// This takes the length at which the two together cost least.
  [[nodiscard]] int march_for(Index tiles, Index planes) const {
    constexpr Index shortest = 32;
    constexpr Index most_waves = 16;
    const Index at_once = Index{multiprocessors_} * (axes_ == 3 ? 1 : 4);
    const auto turns = [&](Index marches) {
      return divide_up(tiles * marches, at_once) * (divide_up(planes, marches) + Index{2} * shape_.most_steps);
    };
    Index best = 1;
    for (Index waves = 1; waves <= most_waves; ++waves) {
      const Index marches = std::max<Index>(std::min(waves * at_once / tiles, planes / shortest), 1);
      if (turns(marches) < turns(best)) best = marches;
    }
    return static_cast<int>(divide_up(planes, best));
  }

  [[nodiscard]] portable::FusedBoundary<T> boundary(int field, int axis, int side, Index row) const {
    const CellTable<T>& table = scheme_.boundaries[field][axis][side];
    if (table.data == nullptr) return {};
    const Geometry& geometry = scheme_.system->fields[field].geometry;
    const BoundaryKind kind = geometry.boundaries[axis][side];
    Index3 ghost = stored_.box.lo;
    ghost[axis] = side == low_side ? -1 : geometry.cells[axis];
    const auto narrow = [](Index value) { return static_cast<int>(value); };
    return {&table.in_row(row)[ghost],
            narrow(table.row_length),
            {narrow(table.stride[0]), narrow(table.stride[1]), narrow(table.stride[2])},
            static_cast<T>(mirror_factor(kind))};
  }

  [[nodiscard]] portable::FusedPoints<T> points_in(Index row) const {
    return {reinterpret_cast<const portable::FusedPoint*>(points_.get()),
            reinterpret_cast<const int*>(plane_starts_.get()),
            scheme_.amounts[row],
            scheme_.traces[row],
            scheme_.amounts.length,
            scheme_.traces.length};
  }

  const Scheme<T>& scheme_;
  const Stage& stage_;
  const ArrayShape& stored_ = scheme_.layout.shape;
  int axes_ = scheme_.system->axes;
  portable::FusedShape shape_ = portable::fused_shape(axes_, fields(), steps_in_a_gpu_pass(*scheme_.system), sizeof(T));
  int multiprocessors_ = attribute_of_current_gpu(cudaDevAttrMultiProcessorCount);
  int capability_ = 10 * attribute_of_current_gpu(cudaDevAttrComputeCapabilityMajor);
  Buffer points_;
  Buffer plane_starts_;
};

}  // namespace halox::kernels
