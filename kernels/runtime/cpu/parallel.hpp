#pragma once

#include <omp.h>

#include <algorithm>
#include <exception>

#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

/// Deals [0, count) out evenly and calls work(begin, end, thread) on each thread; thread 0 is the caller.
/// An exception must not leave an OpenMP region, so one of them is carried out and thrown again.
template <class Work>
void parallel_ranges(int threads, Index count, Work work) {
  if (threads <= 1 || count <= 1) {  // Even a team of one costs as much as a step on a small block.
    work(Index{0}, count, 0);
    return;
  }
  std::exception_ptr error;
#pragma omp parallel num_threads(threads)
  {
    const int team = omp_get_num_threads();
    const int thread = omp_get_thread_num();
    try {
      work(even_cut(count, team, thread), even_cut(count, team, thread + 1), thread);
    } catch (...) {
#pragma omp critical(halox_error)
      error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

/// All the threads for work on this many bytes, or one where waking the others would take longer.
inline int threads_for(Index bytes, int threads) { return bytes >= (Index{128} << 10U) ? threads : 1; }

/// A box as a list of runs along x. Long rows are cut, so that threads can share a grid with one axis.
class Runs {
 public:
  static constexpr Index max_length = 2048;

  explicit Runs(const Box& box) : box_(box), per_row_(divide_up(box.extent(0), max_length)) {}

  [[nodiscard]] Index count() const { return per_row_ * box_.extent(1) * box_.extent(2); }

  [[nodiscard]] Box operator[](Index run) const {
    const Index row = run / per_row_;
    const Index x = box_.lo[0] + run % per_row_ * max_length;
    const Index3 first{x, box_.lo[1] + row % box_.extent(1), box_.lo[2] + row / box_.extent(1)};
    return Box::around(first).with_range(0, x, std::min(x + max_length, box_.hi[0]));
  }

 private:
  Box box_;
  Index per_row_;
};

}  // namespace halox::kernels
