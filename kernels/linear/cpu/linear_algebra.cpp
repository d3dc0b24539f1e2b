// An implicit solve's tasks on the CPU, fused by the tile schedule, so that each finds its input in the cache.
#include "kernels/linear/linear_algebra.hpp"

#include "kernels/reduce/cpu/row_sums.hpp"
#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/stage/axis_order.hpp"
#include "kernels/stage/cpu/tile_schedule.hpp"

namespace halox::kernels {
namespace {

constexpr Index cells_in_a_tile = 4096;  // Of up to eight arrays, which should stay in L2.

template <class T>
class CpuAlgebra final : public LinearAlgebra<T> {
 public:
  CpuAlgebra(const Layout& layout, int axes, const Tuning& tuning)
      : shape_(layout.shape), axes_(axes), tuning_(tuning), by_thread_(tuning.threads) {}

  void run(const Box& block, const std::vector<Task<T>>& tasks) override {
    if (block.empty()) return;
    sweeps_.clear();
    for (const Task<T>& task : tasks) {
      append_sweep(sweeps_, in_sweep_order(task.cells, axes_), in_sweep_order(task.reach, axes_));
    }
    for (std::vector<BinnedSum>& sums : by_thread_) sums.assign(tasks.size(), {});

    const auto update = [&](std::size_t number, const Box& swept, int thread) {
      const Box cells = in_sweep_order(swept, axes_);  // Swapping again undoes it.
      const Operation<T>& operation = tasks[number].operation;
      if (const auto* sum = std::get_if<Sum<T>>(&operation)) return add(*sum, cells, by_thread_[thread][number]);
      run_operation_(operation, cells);
    };
    const Box swept = in_sweep_order(block, axes_);
    const Index planes = divide_up(
        cells_in_a_tile, std::min(tuning_.tile[0], swept.extent(0)) * std::min(tuning_.tile[1], swept.extent(1)));
    TileSchedule(swept, SkewedTiles(swept, sizeof(T), {tuning_.tile[0], tuning_.tile[1], planes}),
                 threads_for(block.volume() * sizeof(T), tuning_.threads), nullptr)
        .run(sweeps_, {swept}, std::ref(update), {});

    for (std::size_t number = 0; number < tasks.size(); ++number) {
      if (!std::holds_alternative<Sum<T>>(tasks[number].operation)) continue;
      BinnedSum& total = sums_.emplace_back();
      for (const std::vector<BinnedSum>& sums : by_thread_) total = total + sums[number];
    }
  }

  std::vector<BinnedSum> take_sums() override { return std::exchange(sums_, {}); }

 private:
  void add(const Sum<T>& sum, const Box& cells, BinnedSum& total) const {
    for_each_patch(cells, shape_.row_pitch, [&](const Box& box, const Patch& patch) {
      const Index offset = shape_.offset(box.lo);
      total = total + row_sums_.sum(sum.summand, sum.a + offset, sum.b + offset, patch, total.top);
    });
  }

  ArrayShape shape_;
  int axes_;
  Tuning tuning_;
  RowSums<T> row_sums_ = row_sums<T>(tuning_.instruction_set);
  RunOperation<T> run_operation_ =
      with_instruction_set(tuning_.instruction_set, []<InstructionSet Set>() { return run_operation_for<Set, T>(); });
  std::vector<Sweep> sweeps_;
  std::vector<std::vector<BinnedSum>> by_thread_;  ///< And by task.
  std::vector<BinnedSum> sums_;
};

}  // namespace

template <class T>
std::unique_ptr<LinearAlgebra<T>> make_cpu_algebra(const Layout& layout, int axes, const Tuning& tuning) {
  return std::make_unique<CpuAlgebra<T>>(layout, axes, tuning);
}

template std::unique_ptr<LinearAlgebra<float>> make_cpu_algebra(const Layout&, int, const Tuning&);
template std::unique_ptr<LinearAlgebra<double>> make_cpu_algebra(const Layout&, int, const Tuning&);

}  // namespace halox::kernels
