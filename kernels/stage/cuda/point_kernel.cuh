// Sources and receivers on a GPU, a thread for each.
#pragma once

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/stage/backend.hpp"

namespace halox::kernels {

constexpr int point_block_threads = 128;

template <class T>
struct PointArguments {
  View<T> field;
  HollowBox cells;
  const PointCell* points;
  Index count;
  T* values;
  bool adds;  ///< Or records.
};

template <class T>
__global__ void __launch_bounds__(point_block_threads) visit_points(const __grid_constant__ PointArguments<T> given) {
  const Index number = Index{blockIdx.x} * point_block_threads + threadIdx.x;
  if (number >= given.count) return;
  const PointCell& point = given.points[number];
  if (!given.cells.box.contains(point.cell) || given.cells.hole.contains(point.cell)) return;
  if (given.adds) {
    given.field[point.cell] += given.values[point.column];
  } else {
    given.values[point.column] = given.field[point.cell];
  }
}

/// The scheme is in sweep order, and must outlive this.
template <class T>
class PointsOnGpu {
 public:
  PointsOnGpu(const Scheme<T>& scheme, cudaStream_t stream)
      : scheme_(scheme), receivers_(to_device(scheme.receivers, stream)) {
    for (const PointCells& points : scheme.sources) sources_.push_back(to_device(points, stream));
  }

  /// Adds the sources among `cells`, and then records the receivers.
  void visit(T* array, std::size_t field, Index row, const HollowBox& cells, cudaStream_t stream) const {
    const auto enqueue = [&](const Buffer& points, Index count, T* values, bool adds) {
      if (count == 0) return;
      const PointArguments<T> arguments{
          {array, scheme_.layout.shape}, cells, reinterpret_cast<const PointCell*>(points.get()), count, values, adds};
      launch(visit_points<T>, divide_up(count, point_block_threads), dim3(point_block_threads), stream, arguments);
    };
    enqueue(sources_[field], std::ssize(scheme_.sources[field]), scheme_.amounts[row], true);
    enqueue(receivers_, std::ssize(scheme_.receivers), scheme_.traces[row] + field * scheme_.receivers.size(), false);
  }

 private:
  const Scheme<T>& scheme_;
  Buffer receivers_;
  std::vector<Buffer> sources_;  ///< By field.
};

}  // namespace halox::kernels
