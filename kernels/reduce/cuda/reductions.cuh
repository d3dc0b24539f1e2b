// Sums and extrema over a block. Their results do not depend on the order, so any tree of additions will do.
#pragma once

#include "kernels/grid/cuda/tiling.cuh"
#include "kernels/grid/layout.hpp"
#include "kernels/reduce/statistics.hpp"

namespace halox::kernels {

template <class T>
class Reductions {
 public:
  /// Allocates all that it will need, so that a check cannot run out of memory.
  Reductions(const Layout& layout, const Index3& grid_cells, cudaStream_t stream);

  struct Request {
    Summand summand;
    const T* field;
    const T* other;
  };

  /// Up to two, with one wait.
  std::vector<BinnedSum> sums(const std::vector<Request>& requests);
  Fingerprint fingerprint(const T* field);

 private:
  template <class OfColumn>
  void start(const OfColumn& of_column, Index number);
  /// Waits for those that were started, which are numbered from zero.
  template <class Result>
  std::vector<Result> collect(Index reductions);

  ArrayShape shape_;
  Tiling tiling_;
  Index3 grid_cells_;
  cudaStream_t stream_;
  Index thread_blocks_ = 0;
  Buffer partial_results_;
  Buffer on_host_;  ///< Pinned, since a copy to other memory would be a wait of its own.
};

}  // namespace halox::kernels
