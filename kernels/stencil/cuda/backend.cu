// The CUDA back end: turns advance() into launches in one stream.
#include "kernels/runtime/profile_range.hpp"
#include "kernels/stencil/axis_order.hpp"
#include "kernels/stencil/backend.hpp"
#include "kernels/stencil/cuda/boundary_kernel.cuh"
#include "kernels/stencil/cuda/fused_kernel.cuh"
#include "kernels/stencil/cuda/reductions.cuh"
#include "kernels/stencil/cuda/stream_timer.cuh"
#include "kernels/stencil/cuda/sweep_kernel.cuh"
#include "kernels/stencil/formula_choice.hpp"
#include "kernels/stencil/scratch.hpp"

namespace halox::kernels {
namespace {

template <class T>
class CudaBackend final : public Backend<T> {
 public:
  CudaBackend(const Scheme<T>& scheme, Tuning tuning)
      : scheme_(in_sweep_order(scheme)),
        tuning_(std::move(tuning)),
        points_(to_device(points_in_sweep_order<T>(scheme.stencil), stream_.get())),
        every_pass_{weights_of(scheme.stencil, reinterpret_cast<const Point<T>*>(points_.get())), scheme_.layout.shape,
                    scheme.term, scheme.constant_term, scheme.faces},
        reductions_(scheme_.layout, scheme_.geometry.cells, stream_.get()) {
    for (Index& threads : tuning_.tile) threads = std::min<Index>(threads, max_fused_threads);
    with_formula(scheme.stencil, [&]<class Formula>(Formula) {
      sweep_ = sweep<T, Formula>;
      if constexpr (fuses_steps<Formula>) {
        unroll<max_fused_steps - 1>(
            [&](auto n) { fused_sweeps_.push_back(fused_sweeps<T, Formula, decltype(n)::value + 2>); });
      }
    });
    const std::unique_ptr<Device> device = make_cuda_device();
    for (int n = 0; n < cuda_scratch_arrays(scheme.stencil, tuning_.depth); ++n) {
      scratch_.push_back(device->allocate(scheme.layout.elements * sizeof(T)));
    }
  }

  // Levels between the first and the last go to scratch arrays: the rim still needs `current`, and the
  // interior's results are in `next` already.
  void advance(const Levels<T>& levels, const HollowBox& logical, int steps, const Progress& /*progress*/) override {
    const int axes = scheme_.stencil.axes;
    const HollowBox cells{in_sweep_order(logical.box, axes), in_sweep_order(logical.hole, axes)};
    if (cells.box.empty() || cells.hole == cells.box) return;
    const ProfileRange range("halox: advance");
    timer_.begin((cells.box.volume() - cells.hole.volume()) * steps);
    T* in = levels.current;
    Pass<T> pass = every_pass_;
    pass.previous = levels.previous;
    const int passes = cuda_passes(!fused_sweeps_.empty(), steps);
    for (int left = steps, turn = 0; turn < passes; ++turn) {
      launch_boundaries(scheme_, in, boundaries_.take_due(in, scheme_.geometry.read(cells.box, left)), stream_.get());
      const auto taken = static_cast<int>(divide_up(left, passes - turn));
      left -= taken;
      pass.in = in;
      pass.out = left == 0 ? levels.next : scratch(turn);
      pass.copy_of_in = left == 0 && steps > 1 ? levels.before_next : nullptr;
      const std::vector<Box> boxes = cells.computed(scheme_.geometry, left).boxes();
      if (taken > 1) {
        launch_fused(fused_sweeps_[taken - 2], pass, boxes, taken, scheme_, tuning_, stream_.get());
      } else {
        launch_sweep(sweep_, pass, boxes, tuning_, scheme_.layout.block.lo[0], stream_.get());
      }
      pass.previous = std::exchange(in, pass.out);
    }
    timer_.end();
  }

  BinnedSum sum(Summand summand, const T* field, const T* other) override {
    return reductions_.sum(summand, field, other);
  }

  Fingerprint fingerprint(const T* field) override { return reductions_.fingerprint(field); }

  Stream stream() override { return {stream_.get()}; }

  double finish() override {
    synchronize(stream_.get());
    return timer_.seconds();
  }

 private:
  T* scratch(std::size_t turn) {
    return reinterpret_cast<T*>(scratch_[turn % scratch_.size()].get()) + scheme_.layout.lead;
  }

  Scheme<T> scheme_;
  Tuning tuning_;
  OwnedStream stream_ = make_stream(Priority::normal);
  StreamTimer timer_{stream_.get()};
  Buffer points_;
  Pass<T> every_pass_;
  Reductions<T> reductions_;
  BoundarySchedule boundaries_{scheme_.geometry, scheme_.layout.shape.box};
  void (*sweep_)(SweepArguments<T>) = nullptr;
  std::vector<void (*)(FusedArguments<T>)> fused_sweeps_;  ///< For two steps and more.
  std::vector<Buffer> scratch_;
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CudaBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cuda_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
