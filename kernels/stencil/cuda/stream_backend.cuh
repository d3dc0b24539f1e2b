// What the CUDA back ends for stencils and for systems share: a stream, and all in it but the update of a box.
#pragma once

#include "kernels/runtime/profile_range.hpp"
#include "kernels/stencil/axis_order.hpp"
#include "kernels/stencil/cuda/boundary_kernel.cuh"
#include "kernels/stencil/cuda/point_kernel.cuh"
#include "kernels/stencil/cuda/reductions.cuh"
#include "kernels/stencil/cuda/stream_timer.cuh"

namespace halox::kernels {

template <class T>
class StreamBackend : public Backend<T> {
 public:
  explicit StreamBackend(const Scheme<T>& scheme) : scheme_(in_sweep_order(scheme)) {}

  void advance(const Round<T>& round, const HollowBox& logical, const Progress& /*progress*/) final {
    const HollowBox part = in_sweep_order(logical, scheme_.stencil.axes);
    if (part.box.empty() || part.hole == part.box) return;
    const ProfileRange range("halox: advance");
    timer_.begin((part.box.volume() - part.hole.volume()) * round.steps);
    enqueue_round(round, part);
    timer_.end();
  }

  void visit_points(T* array, std::size_t field, Index row) final {
    points_.visit(array, field, row, {scheme_.layout.block});
  }

  BinnedSum sum(Summand summand, const T* field, const T* other) final {
    return reductions_.sums({{summand, field, other}}).front();
  }

  Fingerprint fingerprint(const T* field) final { return reductions_.fingerprint(field); }

  Stream stream() final { return {stream_.get()}; }

  double finish() final {
    synchronize(stream_.get());
    return timer_.seconds();
  }

 protected:
  /// `part` is in sweep order.
  virtual void enqueue_round(const Round<T>& round, const HollowBox& part) = 0;

  /// Fills the ghosts within `read` that change, and in a new array all those that do not.
  void fill_boundaries(T* array, std::size_t field, const Geometry& geometry, Index row, const Box& read) {
    BoundaryArguments<T> arguments{{array, scheme_.layout.shape}, geometry, scheme_.boundaries[field].values};
    for (auto& sides : arguments.values) {
      for (CellTable<T>& values : sides) values = values.in_row(row);
    }
    launch_boundaries(arguments, boundaries_.take_due(array, geometry, read), stream_.get());
  }

  const Scheme<T> scheme_;  ///< In sweep order.
  const OwnedStream stream_ = make_stream(Priority::normal);
  const PointsOnGpu<T> points_{scheme_, stream_.get()};

 private:
  StreamTimer timer_{stream_.get()};
  Reductions<T> reductions_{scheme_.layout, scheme_.geometry.cells, stream_.get()};
  BoundarySchedule boundaries_{scheme_.layout.shape.box};
};

}  // namespace halox::kernels
