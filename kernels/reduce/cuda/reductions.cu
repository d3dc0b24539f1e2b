// Each block of threads reduces its share of the cells, and the host adds up their few results.
//
// Thrust and CUB would pass the 128-bit digits of a sum through local memory, which the driver then reserves for
// every thread that the GPU can hold.
#include <numeric>

#include "kernels/reduce/cuda/reductions.cuh"

namespace halox::kernels {
namespace {

constexpr int reduction_threads = 256;
constexpr unsigned most_thread_blocks = 1024;

template <class T, Summand::Kind Kind>
struct SumOfColumn {
  using Result = BinnedSum;

  double scale;
  const T* field;
  const T* other;

  // A column's digits are few enough to add up exactly in doubles, which is far cheaper than in 128 bits.
  __device__ Result operator()(const Column& column, Index plane_pitch) const {
    constexpr int planes_in_flight = 4;
    const Summand summand{Kind, scale};
    std::array<double, BinnedSum::bins> digits{};
    int top = BinnedSum::lowest_top;
    int exponent = 0;
    Index offset = column.offset;
#pragma unroll 1
    for (int plane = 0; plane < column.planes; plane += planes_in_flight) {
      std::array<T, planes_in_flight> values{};
      std::array<T, planes_in_flight> others{};
      for (int n = 0; n < planes_in_flight; ++n, offset += plane_pitch) {
        if (plane + n >= column.planes) continue;
        values[n] = __ldg(field + offset);
        if (summand.reads_two_arrays()) others[n] = __ldg(other + offset);
      }
      std::array<double, planes_in_flight> terms{};
      for (int n = 0; n < planes_in_flight; ++n) {
        terms[n] = summand_of<double>(summand, values[n], others[n]);
        exponent = max(exponent, BinnedSum::exponent_of(terms[n]));
      }
      if (const int needed = BinnedSum::bin_of_exponent(exponent); needed > top) {
        BinnedSum::raise(digits, top, needed);
        top = needed;
      }
      for (const double term : terms) {
        double rest = term * BinnedSum::scale_of(top);
        for (double& digit : digits) {
          const double whole = std::trunc(rest);
          digit += whole;
          rest = (rest - whole) * BinnedSum::bin_base;
        }
      }
    }
    if (exponent == BinnedSum::exponent_of_infinity) return {.finite = false};
    return {{static_cast<Index>(digits[0]), static_cast<Index>(digits[1]), static_cast<Index>(digits[2])}, top};
  }
};

template <class T>
struct FingerprintOfColumn {
  using Result = Fingerprint;

  Index3 grid_cells;
  const T* field;

  __device__ Result operator()(const Column& column, Index plane_pitch) const {
    Result total;
    for (int plane = 0; plane < column.planes; ++plane) {
      const Index3 cell{column.first[0], column.first[1], column.first[2] + plane};
      total =
          total + Fingerprint::of(__ldg(field + column.offset + plane * plane_pitch), cell_number(cell, grid_cells));
    }
    return total;
  }
};

template <class OfColumn>
struct ReductionArguments {
  OfColumn of_column;
  TiledBox box;
  ArrayShape shape;
  typename OfColumn::Result* partial_results;
  bool adds;  ///< To the results that are there.
};

// Without the second bound, CUDA 12 spills a register to fit more blocks on a V100.
template <class OfColumn>
__global__ void __launch_bounds__(reduction_threads, 2)
    reduce_cells(const __grid_constant__ ReductionArguments<OfColumn> arguments) {
  using Result = typename OfColumn::Result;
  Result mine;
  for (unsigned tile = blockIdx.x; tile < arguments.box.end_block; tile += gridDim.x) {
    const Column column = arguments.box.column(tile, arguments.shape);
    if (column.planes > 0) mine = mine + arguments.of_column(column, arguments.shape.plane_pitch);
  }

  // At a stride of an even number of vectors, the lanes would want the same banks.
  constexpr unsigned stride = odd_pitch(sizeof(Result), alignof(Result));
  alignas(Result) __shared__ std::byte storage[reduction_threads * stride];  // NOLINT(*-c-arrays)
  const auto handed_down = [&](unsigned thread) -> Result& {
    return *reinterpret_cast<Result*>(storage + thread * stride);
  };
#pragma unroll 1
  for (unsigned half = reduction_threads / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) handed_down(threadIdx.x) = mine;
    __syncthreads();
    if (threadIdx.x < half) mine = mine + handed_down(threadIdx.x + half);
  }
  Result& partial = arguments.partial_results[blockIdx.x];
  if (threadIdx.x == 0) partial = arguments.adds ? partial + mine : mine;
}

}  // namespace

template <class T>
Reductions<T>::Reductions(const Layout& layout, const Index3& grid_cells, cudaStream_t stream, Index most_at_once)
    : layout_(layout),
      grid_cells_(grid_cells),
      stream_(stream),
      most_at_once_(most_at_once),
      thread_blocks_(std::min(tiled(layout.block).end_block, most_thread_blocks)) {
  const Index bytes = most_at_once * thread_blocks_ * std::max<Index>(sizeof(BinnedSum), sizeof(Fingerprint));
  partial_results_ = allocate_uninitialized(bytes);
  on_host_ = allocate_pinned(bytes);
}

template <class T>
TiledBox Reductions<T>::tiled(const Box& cells) const {
  constexpr int width = 64;
  Tiling tiling;
  tiling.add(cells, tile_for(cells, width, reduction_threads / width, march_for(cells, 4), layout_.block.lo[0]),
             layout_.shape);
  return tiling.boxes[0];
}

template <class T>
template <class OfColumn>
void Reductions<T>::start(const OfColumn& of_column, const Box& cells, Index number, bool adds) {
  if (number >= most_at_once_) throw UsageError("too many sums at once");
  auto* const parts = reinterpret_cast<typename OfColumn::Result*>(partial_results_.get());
  launch(reduce_cells<OfColumn>, thread_blocks_, dim3(reduction_threads), stream_,
         {of_column, tiled(cells), layout_.shape, parts + number * thread_blocks_, adds});
}

template <class T>
void Reductions<T>::start_sum(const Request& request, const Box& cells, Index number, bool adds) {
  unroll<Summand::product + 1>([&](auto each) {
    constexpr auto kind = static_cast<Summand::Kind>(decltype(each)::value);
    const auto& [summand, field, other] = request;
    if (summand.kind == kind) start(SumOfColumn<T, kind>{summand.scale, field, other}, cells, number, adds);
  });
}

template <class T>
template <class Result>
std::vector<Result> Reductions<T>::collect(Index reductions) {
  auto* const parts = reinterpret_cast<Result*>(on_host_.get());
  const Index count = reductions * thread_blocks_;
  check(cudaMemcpyAsync(parts, partial_results_.get(), count * sizeof(Result), cudaMemcpyDeviceToHost, stream_),
        "cudaMemcpyAsync");
  synchronize(stream_);
  std::vector<Result> results;
  for (const Result* part = parts; part != parts + count; part += thread_blocks_) {
    results.push_back(std::accumulate(part, part + thread_blocks_, Result{}));
  }
  return results;
}

template <class T>
std::vector<BinnedSum> Reductions<T>::sums(const std::vector<Request>& requests) {
  Index started = 0;
  for (const Request& request : requests) start_sum(request, layout_.block, started++, /*adds=*/false);
  return collect<BinnedSum>(started);
}

template <class T>
BinnedSum Reductions<T>::sum_over(const Box& cells, const Request& request) {
  start_sum(request, cells, 0, /*adds=*/false);
  return collect<BinnedSum>(1).front();
}

template <class T>
Fingerprint Reductions<T>::fingerprint(const T* field) {
  start(FingerprintOfColumn<T>{grid_cells_, field}, layout_.block, 0, /*adds=*/false);
  return collect<Fingerprint>(1).front();
}

template <class T>
void Reductions<T>::add_to_running_sum(Index number, const Box& cells, const Request& request) {
  start_sum(request, cells, number, /*adds=*/number < running_sums_);
  running_sums_ = std::max(running_sums_, number + 1);
}

template <class T>
std::vector<BinnedSum> Reductions<T>::take_running_sums() {
  return collect<BinnedSum>(std::exchange(running_sums_, 0));
}

template class Reductions<float>;
template class Reductions<double>;

}  // namespace halox::kernels
