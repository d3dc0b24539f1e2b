// Each block of threads reduces its share of the cells, and the host adds up their few results.
//
// Thrust and CUB would pass the 128-bit digits of a sum through local memory, which the driver then reserves for
// every thread that the GPU can hold.
#include <numeric>

#include "kernels/stencil/cuda/reductions.cuh"

namespace halox::kernels {
namespace {

constexpr int reduction_threads = 256;
constexpr Index least_cells_per_thread = 8;  // To repay the reduction across the threads.
constexpr Index most_thread_blocks = 1024;

template <class T>
struct SumTerm {
  using Result = BinnedSum;

  Summand summand;
  const T* field;
  const T* other;

  __device__ Result operator()(const Index3& /*cell*/, Index offset) const {
    const T subtracted = summand.kind == Summand::squared_difference ? other[offset] : T{};
    return BinnedSum::of(summand_of<double>(summand, field[offset], subtracted));
  }
};

template <class T>
struct FingerprintTerm {
  using Result = Fingerprint;

  Index3 grid_cells;
  const T* field;

  __device__ Result operator()(const Index3& cell, Index offset) const {
    return Fingerprint::of(field[offset], cell_number(cell, grid_cells));
  }
};

template <class Term>
struct ReductionArguments {
  Term term;
  Box box;
  ArrayShape shape;
  typename Term::Result* partial_results;
};

template <class Term>
__global__ void __launch_bounds__(reduction_threads)
    reduce_cells(const __grid_constant__ ReductionArguments<Term> arguments) {
  using Result = typename Term::Result;
  Result mine;
  const Index all_threads = Index{gridDim.x} * reduction_threads;
  for (Index n = Index{blockIdx.x} * reduction_threads + threadIdx.x; n < arguments.box.volume(); n += all_threads) {
    const Index3 cell = cell_of(arguments.box, n);
    mine = mine + arguments.term(cell, arguments.shape.offset(cell));
  }

  alignas(Result) __shared__ std::byte storage[reduction_threads * sizeof(Result)];  // NOLINT(*-c-arrays)
  Result* const handed_down = reinterpret_cast<Result*>(storage);
#pragma unroll 1
  for (unsigned half = reduction_threads / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) handed_down[threadIdx.x] = mine;
    __syncthreads();
    if (threadIdx.x < half) mine = mine + handed_down[threadIdx.x + half];
  }
  if (threadIdx.x == 0) arguments.partial_results[blockIdx.x] = mine;
}

}  // namespace

template <class T>
Reductions<T>::Reductions(const Layout& layout, const Index3& grid_cells, cudaStream_t stream)
    : layout_(layout),
      grid_cells_(grid_cells),
      stream_(stream),
      thread_blocks_(
          std::min(divide_up(layout.block.volume(), reduction_threads * least_cells_per_thread), most_thread_blocks)),
      partial_results_(
          allocate_uninitialized(thread_blocks_ * std::max<Index>(sizeof(BinnedSum), sizeof(Fingerprint)))) {}

template <class T>
template <class Term>
typename Term::Result Reductions<T>::reduce(const Term& term) {
  using Result = typename Term::Result;
  auto* const on_device = reinterpret_cast<Result*>(partial_results_.get());
  launch(reduce_cells<Term>, thread_blocks_, dim3(reduction_threads), stream_,
         {term, layout_.block, layout_.shape, on_device});
  std::vector<Result> results(thread_blocks_);
  check(cudaMemcpyAsync(results.data(), on_device, results.size() * sizeof(Result), cudaMemcpyDeviceToHost, stream_),
        "cudaMemcpyAsync");
  synchronize(stream_);
  return std::accumulate(results.begin(), results.end(), Result{});
}

template <class T>
BinnedSum Reductions<T>::sum(Summand summand, const T* field, const T* other) {
  return reduce(SumTerm<T>{summand, field, other});
}

template <class T>
Fingerprint Reductions<T>::fingerprint(const T* field) {
  return reduce(FingerprintTerm<T>{grid_cells_, field});
}

template class Reductions<float>;
template class Reductions<double>;

}  // namespace halox::kernels
