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
        arguments_{weights_of(scheme.stencil, reinterpret_cast<const Point<T>*>(points_.get())), scheme_.layout.shape,
                   scheme.term, scheme.constant_term, scheme.faces},
        reductions_(scheme_.layout, scheme_.geometry.cells, stream_.get()) {
    for (Index& threads : tuning_.tile) threads = std::min<Index>(threads, max_fused_threads);
    with_formula(scheme.stencil, [&]<class Formula>(Formula) {
      sweep_ = sweep<T, Formula>;
      if constexpr (fuses_two_steps<Formula>) two_sweeps_ = two_sweeps<T, Formula>;
    });
    const std::unique_ptr<Device> device = make_cuda_device();
    for (int n = 0; n < cuda_scratch_arrays(scheme.stencil, tuning_.depth); ++n) {
      scratch_.push_back(device->allocate(scheme.layout.elements * sizeof(T)));
    }
  }

  // Levels between the first and the last go to scratch arrays: the rim still needs `current`, and the
  // interior's results are in `next` already.
  void advance(const Levels<T>& levels, const Box& logical_box, int steps, const Progress& /*progress*/) override {
    const Box box = in_sweep_order(logical_box, scheme_.stencil.axes);
    if (box.empty()) return;
    const ProfileRange range("halox: advance");
    timer_.begin();
    T* in = levels.current;
    SweepArguments<T> step = arguments_;
    step.previous = levels.previous;
    for (int left = steps, turn = 0; left > 0; ++turn) {
      launch_boundaries(scheme_, in, scheme_.geometry.read(box, left), stream_.get());
      const bool fused = two_sweeps_ != nullptr && left >= 2;
      left -= fused ? 2 : 1;
      step.in = in;
      step.out = left == 0 ? levels.next : scratch(turn);
      step.copy_of_in = left == 0 && steps > 1 ? levels.before_next : nullptr;
      step.box = scheme_.geometry.computed(box, left);
      if (fused) {
        launch_two_sweeps(two_sweeps_, {step, scheme_.geometry, scheme_.boundary_values}, scheme_.stencil.axes, tuning_,
                          stream_.get());
      } else {
        launch_sweep(sweep_, step, tuning_, scheme_.layout.block.lo[0], stream_.get());
      }
      step.previous = std::exchange(in, step.out);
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
  SweepArguments<T> arguments_;  ///< Those that all launches share.
  Reductions<T> reductions_;
  void (*sweep_)(SweepArguments<T>) = nullptr;
  void (*two_sweeps_)(FusedArguments<T>) = nullptr;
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
