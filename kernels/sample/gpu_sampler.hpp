// Evaluates cell programs on the current GPU, and reduces their values there. Its work runs in order, in its own
// stream.
#pragma once

#include <memory>
#include <vector>

#include "kernels/reduce/binned_sum.hpp"
#include "kernels/sample/cell_program.hpp"

namespace halox::kernels {

/// A value that is not finite counts as both infinities.
struct Extremes {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  friend constexpr Extremes operator+(const Extremes& a, const Extremes& b) {
    return {b.least < a.least ? b.least : a.least, b.most > a.most ? b.most : a.most};
  }
};

class GpuSampler {
 public:
  virtual ~GpuSampler() = default;

  /// Later work waits for what `stream` holds now.
  virtual void follow(Stream stream) = 0;
  /// A dense array for `box`. It takes the place of the last one with that number.
  virtual View<double> scratch(std::size_t number, const Box& box) = 0;

  /// Sets `box` of an array of floats or doubles.
  virtual void fill(const CellProgram& program, const Box& box, const Field& array) = 0;
  /// Waits, and returns whether all that was filled in since the last call is finite.
  virtual bool take_all_finite() = 0;

  // These two take at most the cells that the sampler was made for.

  /// Waits.
  virtual Extremes extremes(const CellProgram& program, const Box& box) = 0;
  /// Adds the values to sum 2 * `pair`, and their magnitudes to the next.
  virtual void add_to_sums(const CellProgram& program, const Box& box, Index pair) = 0;
  /// Waits. All sums then begin anew.
  virtual std::vector<BinnedSum> take_sums() = 0;
};

std::unique_ptr<GpuSampler> make_gpu_sampler(Index most_cells, Index pairs_of_sums);

}  // namespace halox::kernels
