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
  Reductions(const Layout& layout, const Index3& grid_cells, cudaStream_t stream, Index most_at_once = 2);

  struct Request {
    Summand summand;
    const T* field;
    const T* other;
  };

  /// With one wait.
  std::vector<BinnedSum> sums(const std::vector<Request>& requests);
  /// Over a part of the block. It reads no other cells.
  BinnedSum sum_over(const Box& cells, const Request& request);
  Fingerprint fingerprint(const T* field);

  /// Adds to sum number `number`, without a wait. Once take_running_sums() has waited for them, all begin anew.
  void add_to_running_sum(Index number, const Box& cells, const Request& request);
  std::vector<BinnedSum> take_running_sums();

 private:
  [[nodiscard]] TiledBox tiled(const Box& cells) const;
  template <class OfColumn>
  void start(const OfColumn& of_column, const Box& cells, Index number, bool adds);
  void start_sum(const Request& request, const Box& cells, Index number, bool adds);
  /// Waits for those that were started, which are numbered from zero.
  template <class Result>
  std::vector<Result> collect(Index reductions);

  Layout layout_;
  Index3 grid_cells_;
  cudaStream_t stream_;
  Index most_at_once_;
  Index running_sums_ = 0;
  Index thread_blocks_ = 0;
  Buffer partial_results_;
  Buffer on_host_;
};

}  // namespace halox::kernels
