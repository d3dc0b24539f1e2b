// A round on a GPU, as launches in one stream: for each sweep the boundaries, the stage, and the sources and receivers.
#include "kernels/reduce/cuda/reductions.cuh"
#include "kernels/runtime/profile_range.hpp"
#include "kernels/stage/axis_order.hpp"
#include "kernels/stage/cuda/boundary_kernel.cuh"
#include "kernels/stage/cuda/point_kernel.cuh"
#include "kernels/stage/cuda/stage_kernels.cuh"
#include "kernels/stage/cuda/stream_timer.cuh"
#include "kernels/stage/system_round.hpp"

namespace halox::kernels {
namespace {

template <class T>
class CudaBackend final : public Backend<T> {
 public:
  CudaBackend(const Scheme<T>& scheme, const Tuning& tuning)
      : scheme_(in_sweep_order(scheme)), kernels_(scheme_, tuning, stream_.get()) {}

  void advance(const Round<T>& round, const HollowBox& logical, const Progress& /*progress*/) override {
    const HollowBox part = in_sweep_order(logical, scheme_.system->axes);
    if (part.box.empty() || part.hole == part.box) return;
    const ProfileRange range("halox: advance");
    timer_.begin((part.box.volume() - part.hole.volume()) * round.steps);
    round_.for_each_group(round, [&] {
      for (std::size_t sweep = 0; sweep < round_.sweeps().size(); ++sweep) {
        const HollowBox cells = cells_in_part(round_.sweeps()[sweep], scheme_.layout.block, part);
        if (!cells.box.empty()) enqueue_sweep(sweep, cells, round.visits_points);
      }
    });
    timer_.end();
  }

  [[nodiscard]] int passes(int steps) const override { return round_.passes(steps); }

  void visit_points(T* array, std::size_t field, Index row) override {
    points_.visit(array, field, row, {scheme_.layout.block});
  }

  BinnedSum sum(Summand summand, const T* field, const T* other) override {
    return reductions_.sums({{summand, field, other}}).front();
  }

  Fingerprint fingerprint(const T* field) override { return reductions_.fingerprint(field); }

  Stream stream() override { return {stream_.get()}; }

  double finish() override {
    synchronize(stream_.get());
    return timer_.seconds();
  }

 private:
  void enqueue_sweep(std::size_t sweep, const HollowBox& cells, bool visits_points) {
    const Stage& stage = round_.stage(sweep);
    const Index row = round_.row(sweep);
    const int steps = round_.steps(sweep);
    for (const FieldRead& read : stage.reads) {
      if (!read.has_ghosts()) continue;
      T* const array = round_.before(sweep, read.field);
      const Geometry geometry = round_.geometry_of(read);
      // The ghosts that never change are filled once, so as far out as any stage reads.
      if (const Geometry& of_any_stage = scheme_.system->fields[read.field].geometry;
          boundaries_.is_new(array) && of_any_stage != geometry) {
        fill_boundaries(array, read.field, of_any_stage, row, {});
      }
      // For a rim, this also fills ghosts beside the interior, whose mirrors are further on in time. The rim reads none
      // of them.
      fill_boundaries(array, read.field, geometry, row, geometry.read(cells.box, steps));
    }
    if (const auto& kernel = kernels_[round_.stage_number(sweep)]) {
      round_.set_arguments(sweep, arguments_);
      kernel(arguments_, cells.boxes(), steps);
    }
    if (!visits_points) return;
    for (const int field : stage.completes) points_.visit(round_.after(sweep, field), field, row, cells);
  }

  /// Fills the ghosts within `read` that change, and in a new array all those that do not.
  void fill_boundaries(T* array, std::size_t field, const Geometry& geometry, Index row, const Box& read) {
    BoundaryArguments<T> arguments{{array, scheme_.layout.shape}, geometry, scheme_.boundaries[field]};
    for (auto& sides : arguments.values) {
      for (CellTable<T>& values : sides) values = values.in_row(row);
    }
    launch_boundaries(arguments, boundaries_.take_due(array, geometry, read), stream_.get());
  }

  const Scheme<T> scheme_;  ///< In sweep order.
  const OwnedStream stream_ = make_stream(Priority::normal);
  GpuStageKernels<T> kernels_;
  const PointsOnGpu<T> points_{scheme_, stream_.get()};
  StreamTimer timer_{stream_.get()};
  Reductions<T> reductions_{scheme_.layout, scheme_.geometry.cells, stream_.get()};
  BoundarySchedule boundaries_{scheme_.layout.shape.box};
  SystemRound<T> round_{scheme_, steps_in_a_gpu_pass(*scheme_.system)};
  portable::StageArguments<T> arguments_{};
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CudaBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cuda_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
