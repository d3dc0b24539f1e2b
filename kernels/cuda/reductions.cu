#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include "kernels/cuda/reductions.cuh"

namespace halox::kernels {
namespace {

// Thrust unrolls and instantiates its kernels many times over. Keeping the arithmetic out of line, and the cell
// type a run-time choice, cuts a minute from the build.
#ifdef __CUDACC__
#define HALOX_OUT_OF_LINE __noinline__
#else
#define HALOX_OUT_OF_LINE
#endif

constexpr Index most_shares = Index{1} << 21U;

struct Add {
  template <class Value>
  HALOX_OUT_OF_LINE HALOX_HOST_DEVICE Value operator()(const Value& a, const Value& b) const {
    return a + b;
  }
};

/// The cells of a block, dealt out in turn so that neighbouring threads read neighbouring cells.
struct Shares {
  Layout layout;
  Index count;
  bool single;

  template <class Result, class OfCell>
  HALOX_HOST_DEVICE Result total(Index share, OfCell of_cell) const {
    Result result;
    for (Index n = share; n < layout.block.volume(); n += count) {
      const Index3 cell = cell_of(layout.block, n);
      const Index offset = layout.shape.offset(cell);
      result = result + (single ? of_cell(float{}, cell, offset) : of_cell(double{}, cell, offset));
    }
    return result;
  }
};

template <class T>
Shares shares_of(const Layout& layout) {
  return {layout, std::min(layout.block.volume(), most_shares), std::is_same_v<T, float>};
}

struct SumOfShare {
  Shares shares;
  Summand summand;
  const void* field;
  const void* other;

  HALOX_OUT_OF_LINE HALOX_HOST_DEVICE BinnedSum operator()(Index share) const {
    return shares.total<BinnedSum>(share, [&](auto zero, const Index3& /*cell*/, Index offset) {
      using T = decltype(zero);
      const T subtracted = summand == Summand::squared_difference ? static_cast<const T*>(other)[offset] : zero;
      return BinnedSum::of(summand_of<double>(summand, static_cast<const T*>(field)[offset], subtracted));
    });
  }
};

struct FingerprintOfShare {
  Shares shares;
  Index3 cells;
  const void* field;

  HALOX_OUT_OF_LINE HALOX_HOST_DEVICE Fingerprint operator()(Index share) const {
    return shares.total<Fingerprint>(share, [&](auto zero, const Index3& cell, Index offset) {
      return Fingerprint::of(static_cast<const decltype(zero)*>(field)[offset], cell_number(cell, cells));
    });
  }
};

template <class OfShare>
auto reduce(OfShare of_share, Workspace& workspace, cudaStream_t stream) {
  const thrust::counting_iterator<Index> first(0);
  return thrust::transform_reduce(thrust::cuda::par(workspace).on(stream), first, first + of_share.shares.count,
                                  of_share, decltype(of_share(0)){}, Add{});
}

}  // namespace

char* Workspace::allocate(std::ptrdiff_t bytes) {
  for (Block& block : blocks_) {
    if (!block.in_use && block.bytes >= bytes) {
      block.in_use = true;
      return reinterpret_cast<char*>(block.memory.get());
    }
  }
  blocks_.push_back({allocate_uninitialized(bytes), bytes, true});
  return reinterpret_cast<char*>(blocks_.back().memory.get());
}

void Workspace::deallocate(const char* memory, std::size_t /*bytes*/) {
  for (Block& block : blocks_) {
    if (reinterpret_cast<char*>(block.memory.get()) == memory) block.in_use = false;
  }
}

template <class T>
BinnedSum Reductions<T>::sum(Summand summand, const T* field, const T* other) {
  return reduce(SumOfShare{shares_of<T>(layout), summand, field, other}, workspace, stream);
}

template <class T>
Fingerprint Reductions<T>::fingerprint(const T* field) {
  return reduce(FingerprintOfShare{shares_of<T>(layout), cells, field}, workspace, stream);
}

template struct Reductions<float>;
template struct Reductions<double>;

void fill_words(std::uint64_t* words, Index count, std::uint64_t pattern, cudaStream_t stream) {
  thrust::fill_n(thrust::cuda::par.on(stream), words, count, pattern);
}

}  // namespace halox::kernels
