// All uses of Thrust, kept in one source because it is slow to compile.
#pragma once

#include "kernels/cuda/runtime.cuh"
#include "kernels/layout.hpp"
#include "kernels/statistics.hpp"

namespace halox::kernels {

/// Thrust's temporary storage. It is kept between reductions, because cudaFree waits for the whole device.
class Workspace {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes);
  void deallocate(const char* memory, std::size_t bytes);

 private:
  struct Block {
    Buffer memory;
    std::ptrdiff_t bytes;
    bool in_use;
  };
  std::vector<Block> blocks_;
};

template <class T>
struct Reductions {
  Layout layout;
  Index3 cells;
  cudaStream_t stream;
  Workspace workspace{};

  BinnedSum sum(Summand summand, const T* field, const T* other);
  Fingerprint fingerprint(const T* field);
};

void fill_words(std::uint64_t* words, Index count, std::uint64_t pattern, cudaStream_t stream);

}  // namespace halox::kernels
