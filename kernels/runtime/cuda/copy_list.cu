// Packing and unpacking on a GPU: one launch for all regions of all fields, since a launch costs more than a
// small region does.
#include <algorithm>
#include <cstdint>

#include "kernels/runtime/cuda/copy_list.cuh"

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

/// Copies this block's share of one box, neighbouring threads taking neighbouring words.
template <class Word>
__device__ void copy_words(const BoxCopy& copy, const std::byte* from, std::byte* to, Index block) {
  constexpr Index word_bytes = sizeof(Word);
  const Box words{{}, {copy.row_bytes / word_bytes, copy.rows, copy.planes}};
  const Index begin = block * (block_bytes / word_bytes);
  const Index end = std::min(begin + block_bytes / word_bytes, words.volume());
  for (Index n = begin + threadIdx.x; n < end; n += block_threads) {
    const Index3 at = cell_of(words, n);
    const auto offset = [&](const CopyEnd& side) {
      return at[0] * word_bytes + at[1] * side.row_pitch + at[2] * side.plane_pitch;
    };
    *reinterpret_cast<Word*>(to + offset(copy.to)) = *reinterpret_cast<const Word*>(from + offset(copy.from));
  }
}

__global__ void __launch_bounds__(block_threads) copy_boxes(const __grid_constant__ Arguments arguments) {
  Index low = 0;  // Bisects for the box that this block belongs to.
  for (Index high = arguments.count; high - low > 1;) {
    const Index middle = (low + high) / 2;
    (arguments.entries[middle].first_block <= blockIdx.x ? low : high) = middle;
  }
  const BoxCopy copy = arguments.entries[low].copy;
  const Index block = blockIdx.x - arguments.entries[low].first_block;
  const std::byte* from = arguments.arrays[copy.from.array] + copy.from.offset;
  std::byte* to = arguments.arrays[copy.to.array] + copy.to.offset;

  // The widest word that every address is a multiple of.
  const Index bits = reinterpret_cast<Index>(from) | reinterpret_cast<Index>(to) | copy.row_bytes |
                     copy.from.row_pitch | copy.from.plane_pitch | copy.to.row_pitch | copy.to.plane_pitch;
  if (bits % 16 == 0) {
    copy_words<Sixteen>(copy, from, to, block);
  } else if (bits % 8 == 0) {
    copy_words<std::uint64_t>(copy, from, to, block);
  } else if (bits % 4 == 0) {
    copy_words<std::uint32_t>(copy, from, to, block);
  } else {
    copy_words<std::uint8_t>(copy, from, to, block);
  }
}

class CudaCopyList final : public CopyList {
 public:
  CudaCopyList(const std::vector<BoxCopy>& copies, cudaStream_t stream) : stream_(stream) {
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
    launch(copy_boxes, blocks_, dim3(block_threads), stream_, arguments_);
  }

 private:
  cudaStream_t stream_;
  Index blocks_ = 0;
  Buffer entries_;
  Arguments arguments_{};
};

}  // namespace

std::unique_ptr<CopyList> make_cuda_copy_list(const std::vector<BoxCopy>& copies, cudaStream_t stream) {
  return std::make_unique<CudaCopyList>(copies, stream);
}

}  // namespace halox::kernels
