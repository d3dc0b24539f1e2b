// The built-in stencils on a GPU: turns a round into launches in one stream.
#include "kernels/stencil/cuda/fused_kernel.cuh"
#include "kernels/stencil/cuda/stream_backend.cuh"
#include "kernels/stencil/cuda/sweep_kernel.cuh"
#include "kernels/stencil/formula_choice.hpp"
#include "kernels/stencil/scratch.hpp"

namespace halox::kernels {
namespace {

template <class T>
class CudaStencilBackend final : public StreamBackend<T> {
 public:
  CudaStencilBackend(const Scheme<T>& scheme, Tuning tuning)
      : StreamBackend<T>(scheme),
        tuning_(std::move(tuning)),
        stencil_points_(to_device(points_in_sweep_order<T>(scheme.stencil), stream_.get())),
        every_pass_{weights_of(scheme.stencil, reinterpret_cast<const Point<T>*>(stencil_points_.get())),
                    scheme_.layout.shape, scheme.term, scheme.constant_term, scheme.faces} {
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

 private:
  using StreamBackend<T>::scheme_;
  using StreamBackend<T>::stream_;

  void enqueue_round(const Round<T>& round, const HollowBox& part) override {
    for (std::size_t field = 0; field < scheme_.boundaries.size(); ++field) enqueue_field(round, field, part);
  }

  // Levels between the first and the last go to scratch arrays: the rim still needs the first, and the interior's
  // results are in the last already. One step alone of a stencil with two levels overwrites the earlier one.
  void enqueue_field(const Round<T>& round, std::size_t field, const HollowBox& cells) {
    const bool to_spares = scheme_.stencil.has_two_levels() && round.steps > 1;
    const FieldBoundaries<T>& boundaries = scheme_.boundaries[field];
    T* in = round.level(field, 0);
    Pass<T> pass = every_pass_;
    pass.previous = round.level(field, 1);
    const int passes = cuda_passes(fuses_, round.steps);
    for (int left = round.steps, turn = 0; turn < passes; ++turn) {
      const Index row = round.row + round.steps - left;
      this->fill_boundaries(in, field, boundaries.geometry, row, scheme_.geometry.read(cells.box, left));
      const auto taken = static_cast<int>(divide_up(left, passes - turn));
      left -= taken;
      pass.in = in;
      pass.out = left == 0 ? round.level(field, to_spares ? 2 : 1) : scratch(turn);
      pass.copy_of_in = left == 0 && to_spares ? round.level(field, 3) : nullptr;
      const HollowBox computed = cells.computed(scheme_.geometry, left);
      if (taken > 1) {
        launch_fused(fused_sweeps_[taken - 2], pass, computed.boxes(), taken, boundaries, scheme_.stencil.axes, tuning_,
                     stream_.get());
      } else {
        launch_sweep(sweep_, pass, computed.boxes(), tuning_, scheme_.layout.block.lo[0], stream_.get());
      }
      if (round.visits_points) this->points_.visit(pass.out, field, row, computed);
      pass.previous = std::exchange(in, pass.out);
    }
  }

  T* scratch(std::size_t turn) {
    return reinterpret_cast<T*>(scratch_[turn % scratch_.size()].get()) + scheme_.layout.lead;
  }

  Tuning tuning_;
  Buffer stencil_points_;
  Pass<T> every_pass_;
  bool fuses_ = cuda_fuses_steps(scheme_.stencil);
  void (*sweep_)(SweepArguments<T>) = nullptr;
  std::vector<void (*)(FusedArguments<T>)> fused_sweeps_;  ///< For two steps and more.
  std::vector<Buffer> scratch_;
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CudaStencilBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cuda_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
