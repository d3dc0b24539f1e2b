// Packing, unpacking and adding on a GPU: one launch for all regions of all fields, since a launch costs more than a
// small region does.
#include <algorithm>
#include <cstdint>

#include "kernels/runtime/cuda/runtime.cuh"

namespace halox::kernels {
namespace {

constexpr int block_threads = 256;
constexpr Index block_bytes = Index{16} * block_threads;

struct alignas(16) Sixteen {
  std::uint64_t low;
  std::uint64_t high;
};

struct Entry {
  BoxCopy copy;
  Index first_block;
};

struct Arguments {
  const Entry* entries;
  Index count;
  std::array<std::byte*, max_arrays_per_copy> arrays;
};

/// The box that this thread block works on, and the block's number among those that do.
struct Share {
  BoxCopy copy;
  Index block;
  const std::byte* from;
  std::byte* to;
};

__device__ Share share_of_this_block(const Arguments& arguments) {
  Index low = 0;
  for (Index high = arguments.count; high - low > 1;) {
    const Index middle = (low + high) / 2;
    (arguments.entries[middle].first_block <= blockIdx.x ? low : high) = middle;
  }
  const BoxCopy copy = arguments.entries[low].copy;
  return {copy, blockIdx.x - arguments.entries[low].first_block, arguments.arrays[copy.from.array] + copy.from.offset,
          arguments.arrays[copy.to.array] + copy.to.offset};
}

/// Calls move(target, source), neighbouring threads taking neighbouring words.
template <class Word, class Move>
__device__ void for_each_word(const Share& share, Move move) {
  const BoxCopy& copy = share.copy;
  constexpr Index word_bytes = sizeof(Word);
  const Box words{{}, {copy.row_bytes / word_bytes, copy.rows, copy.planes}};
  const Index begin = share.block * (block_bytes / word_bytes);
  const Index end = std::min(begin + block_bytes / word_bytes, words.volume());
  for (Index n = begin + threadIdx.x; n < end; n += block_threads) {
    const Index3 at = cell_of(words, n);
    const auto offset = [&](const CopyEnd& side) {
      return at[0] * word_bytes + at[1] * side.row_pitch + at[2] * side.plane_pitch;
    };
    move(*reinterpret_cast<Word*>(share.to + offset(copy.to)),
         *reinterpret_cast<const Word*>(share.from + offset(copy.from)));
  }
}

__global__ void __launch_bounds__(block_threads) copy_boxes(const __grid_constant__ Arguments arguments) {
  const Share share = share_of_this_block(arguments);
  const BoxCopy& copy = share.copy;
  const auto assign = [](auto& to, const auto& from) { to = from; };

  // The widest word that every address is a multiple of.
  const Index bits = reinterpret_cast<Index>(share.from) | reinterpret_cast<Index>(share.to) | copy.row_bytes |
                     copy.from.row_pitch | copy.from.plane_pitch | copy.to.row_pitch | copy.to.plane_pitch;
  if (bits % 16 == 0) {
    for_each_word<Sixteen>(share, assign);
  } else if (bits % 8 == 0) {
    for_each_word<std::uint64_t>(share, assign);
  } else if (bits % 4 == 0) {
    for_each_word<std::uint32_t>(share, assign);
  } else {
    for_each_word<std::uint8_t>(share, assign);
  }
}

template <class Number>
__global__ void __launch_bounds__(block_threads) add_boxes(const __grid_constant__ Arguments arguments) {
  for_each_word<Number>(share_of_this_block(arguments), [](Number& to, Number from) { to += from; });
}

class CudaCopyList final : public CopyList {
 public:
  using Kernel = void (*)(Arguments);

  CudaCopyList(Kernel kernel, const std::vector<BoxCopy>& copies, cudaStream_t stream)
      : kernel_(kernel), stream_(stream) {
    std::vector<Entry> entries;
    for (const BoxCopy& copy : copies) {
      entries.push_back({copy, blocks_});
      blocks_ += divide_up(copy.bytes(), block_bytes);
    }
    if (blocks_ == 0) return;
    entries_ = to_device(entries, stream);
    arguments_.entries = reinterpret_cast<const Entry*>(entries_.get());
    arguments_.count = std::ssize(entries);
  }

  void run(std::span<std::byte* const> arrays) override {
    if (blocks_ == 0) return;
    if (arrays.size() > max_arrays_per_copy) throw UsageError("too many arrays for one launch");
    std::copy(arrays.begin(), arrays.end(), arguments_.arrays.begin());
    launch(kernel_, blocks_, dim3(block_threads), stream_, arguments_);
  }

 private:
  Kernel kernel_;
  cudaStream_t stream_;
  Index blocks_ = 0;
  Buffer entries_;
  Arguments arguments_{};
};

}  // namespace

std::unique_ptr<CopyList> make_cuda_copy_list(const std::vector<BoxCopy>& copies, cudaStream_t stream) {
  return std::make_unique<CudaCopyList>(copy_boxes, copies, stream);
}

std::unique_ptr<CopyList> make_cuda_sum_list(const std::vector<BoxCopy>& sums, Field::Number number,
                                             cudaStream_t stream) {
  const auto kernel = with_type_of(number, [](auto zero) -> CudaCopyList::Kernel { return add_boxes<decltype(zero)>; });
  return std::make_unique<CudaCopyList>(kernel, sums, stream);
}

}  // namespace halox::kernels
