// An implicit solve's tasks on a GPU: a launch for each, with a thread for each cell.
#include "kernels/linear/linear_algebra.hpp"
#include "kernels/reduce/cuda/reductions.cuh"
#include "kernels/stage/axis_order.hpp"

namespace halox::kernels {
namespace {

constexpr int max_task_threads = 256;

template <class Kind>
struct TaskArguments {
  Kind operation;
  TiledBox box;
};

template <int Axes, class Kind>
__global__ void __launch_bounds__(max_task_threads) run_task(const __grid_constant__ TaskArguments<Kind> arguments) {
  const Column column = arguments.box.column(blockIdx.x, {});
  if (column.planes > 0) arguments.operation.template row<Axes>(column.first)(0);
}

template <class T>
class CudaAlgebra final : public LinearAlgebra<T> {
 public:
  CudaAlgebra(const Layout& layout, int axes, const Tuning& tuning, Stream stream)
      : stream_(static_cast<cudaStream_t>(stream.handle)),
        width_(std::min<Index>(tuning.tile[0], max_task_threads)),
        height_(std::min(tuning.tile[1], max_task_threads / width_)),
        reductions_(in_sweep_order(layout, axes), {}, stream_) {}

  void run(const Box& block, const std::vector<Task<T>>& tasks) override {
    for (const Task<T>& task : tasks) {
      if (const auto* sum = std::get_if<Sum<T>>(&task.operation)) sums_.push_back({sum->summand, sum->a, sum->b});
      with_operation(task.operation, task.cells, [&]<class Kind>(const Kind& operation, auto axes, const Box& cells) {
        if (cells.empty()) return;
        Tiling tiling;
        tiling.add(cells, tile_for(cells, width_, height_, 1, block.lo[0]), {});
        launch_tiles(run_task<decltype(axes)::value, Kind>, {operation, tiling.boxes[0]}, tiling, stream_);
      });
    }
  }

  std::vector<BinnedSum> take_sums() override { return reductions_.sums(std::exchange(sums_, {})); }

 private:
  cudaStream_t stream_;
  Index width_;
  Index height_;
  Reductions<T> reductions_;
  std::vector<typename Reductions<T>::Request> sums_;
};

}  // namespace

template <class T>
std::unique_ptr<LinearAlgebra<T>> make_cuda_algebra(const Layout& layout, int axes, const Tuning& tuning,
                                                    Stream stream) {
  return std::make_unique<CudaAlgebra<T>>(layout, axes, tuning, stream);
}

template std::unique_ptr<LinearAlgebra<float>> make_cuda_algebra(const Layout&, int, const Tuning&, Stream);
template std::unique_ptr<LinearAlgebra<double>> make_cuda_algebra(const Layout&, int, const Tuning&, Stream);

}  // namespace halox::kernels
