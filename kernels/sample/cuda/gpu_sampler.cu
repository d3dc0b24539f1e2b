// With CUDA 12's Thrust, GCC takes a function object without members for one that is uninitialised.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#pragma GCC diagnostic pop

#include <optional>

#include "kernels/reduce/cuda/reductions.cuh"
#include "kernels/sample/cuda/interpreter.cuh"
#include "kernels/sample/gpu_sampler.hpp"

namespace halox::kernels {
namespace {

struct ExtremesOf {
  __device__ Extremes operator()(double value) const {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return std::isfinite(value) ? Extremes{value, value} : Extremes{-infinity, infinity};
  }
};

struct Magnitude {
  __device__ double operator()(double value) const { return std::abs(value); }
};

/// Sums take a list of values as rows of this length, the last of them filled up with zeros.
constexpr Index row_length = 256;

Box rows_for(Index cells) { return {{}, {row_length, 1, divide_up(cells, row_length)}}; }

class CudaSampler final : public GpuSampler {
 public:
  CudaSampler(Index most_cells, Index pairs_of_sums) : rows_(rows_for(most_cells)) {
    if (pairs_of_sums > 0) {
      Layout layout(rows_, rows_, sizeof(double), sizeof(double));
      layout.shape = ArrayShape::dense(rows_);
      sums_.emplace(layout, Index3{}, stream_.get(), 2 * pairs_of_sums);
    }
    *all_finite() = 1;
  }
  CudaSampler(const CudaSampler&) = delete;
  CudaSampler& operator=(const CudaSampler&) = delete;
  ~CudaSampler() override { cudaStreamSynchronize(stream_.get()); }

  void follow(Stream stream) override { order(static_cast<cudaStream_t>(stream.handle), stream_.get(), link_); }

  View<double> scratch(std::size_t number, const Box& box) override {
    scratch_.resize(std::max(scratch_.size(), number + 1));
    auto& [memory, cells] = scratch_[number];
    if (box.volume() > cells) {
      if (memory) synchronize(stream_.get());
      memory.reset();
      memory = allocate_uninitialized(box.volume() * Index{sizeof(double)});
      cells = box.volume();
    }
    return {reinterpret_cast<double*>(memory.get()), ArrayShape::dense(box)};
  }

  void fill(const CellProgram& program, const Box& box, const Field& array) override {
    if (box.empty()) return;
    constexpr Index warp = 32;
    Tiling tiling;
    tiling.add(box, tile_for(box, warp, interpreter_threads / warp, march_for(box), box.lo[0]), {});
    launch(interpret, tiling.blocks, dim3(tiling.threads), stream_.get(),
           {program, tiling.boxes[0], CellProgram::array_of(array), all_finite()},
           sizeof(double) * interpreter_threads * program.slots);
  }

  bool take_all_finite() override {
    synchronize(stream_.get());
    return std::exchange(*all_finite(), 1) != 0;
  }

  Extremes extremes(const CellProgram& program, const Box& box) override {
    double* const values = evaluate(program, box);
    return with_thrust([&] {
      return thrust::transform_reduce(thrust::cuda::par.on(stream_.get()), values, values + box.volume(), ExtremesOf{},
                                      Extremes{}, cuda::std::plus<>());
    });
  }

  void add_to_sums(const CellProgram& program, const Box& box, Index pair) override {
    double* const values = evaluate(program, box);
    const Box rows = rows_for(box.volume());
    check(cudaMemsetAsync(values + box.volume(), 0, (rows.volume() - box.volume()) * sizeof(double), stream_.get()),
          "cudaMemsetAsync");
    sums_->add_to_running_sum(2 * pair, rows, {{}, values, nullptr});
    with_thrust([&] {
      return thrust::transform(thrust::cuda::par_nosync.on(stream_.get()), values, values + box.volume(), values,
                               Magnitude{});
    });
    sums_->add_to_running_sum(2 * pair + 1, rows, {{}, values, nullptr});
  }

  std::vector<BinnedSum> take_sums() override { return sums_->take_running_sums(); }

 private:
  template <class Call>
  static std::invoke_result_t<Call> with_thrust(Call call) try {
    return call();
  } catch (const std::exception& error) {
    throw DeviceError(error.what());
  }

  [[nodiscard]] int* all_finite() const { return reinterpret_cast<int*>(flag_.get()); }

  double* evaluate(const CellProgram& program, const Box& box) {
    if (!values_) values_ = allocate_uninitialized(rows_.volume() * Index{sizeof(double)});
    const View<double> values{reinterpret_cast<double*>(values_.get()), ArrayShape::dense(box)};
    fill(program, box, values);
    return values.data;
  }

  Box rows_;
  OwnedStream stream_ = make_stream(Priority::normal);
  Event link_ = make_event();
  Buffer flag_ = allocate_pinned(sizeof(int));  ///< A kernel writes it where it lies.
  Buffer values_;
  std::vector<std::pair<Buffer, Index>> scratch_;  ///< With its size in cells.
  std::optional<Reductions<double>> sums_;
};

}  // namespace

std::unique_ptr<GpuSampler> make_gpu_sampler(Index most_cells, Index pairs_of_sums) {
  return std::make_unique<CudaSampler>(most_cells, pairs_of_sums);
}

}  // namespace halox::kernels
