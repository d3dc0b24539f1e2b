// Sums and fingerprints on the CPU.
#pragma once

#include "kernels/grid/cpu/instruction_sets.hpp"
#include "kernels/grid/layout.hpp"
#include "kernels/reduce/statistics.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::kernels {

/// Rows of one plane, with no more cells than a double can sum the digits of.
struct Patch {
  static constexpr Index max_cells = 8192;

  Index length = 0;
  Index rows = 1;
  Index row_pitch = 0;

  /// The elements from its first cell to its last.
  [[nodiscard]] Index span() const { return (rows - 1) * row_pitch + length; }
};

/// Calls visit(cells, patch) for patches that cover `box`.
template <class Visit>
void for_each_patch(const Box& box, Index row_pitch, Visit visit) {
  for (Index x = box.lo[0]; x < box.hi[0]; x += Patch::max_cells) {
    const Index length = std::min(box.hi[0] - x, Patch::max_cells);
    const Index rows = Patch::max_cells / length;
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      for (Index y = box.lo[1]; y < box.hi[1]; y += rows) {
        const Box cells{{x, y, z}, {x + length, std::min(box.hi[1], y + rows), z + 1}};
        visit(cells, Patch{length, cells.extent(1), row_pitch});
      }
    }
  }
}

template <class T>
struct RowSums {
  /// Takes one pass where no term lies above the bin `least_top`, and else two.
  BinnedSum (*sum)(Summand, const T* field, const T* other, const Patch&, int least_top) = nullptr;
  Fingerprint (*fingerprint)(const T* field, Index first_number, Index count) = nullptr;
};

template <InstructionSet Set, class T>
RowSums<T> row_sums_for();

template <class T>
RowSums<T> row_sums(const std::string& instruction_set) {
  return with_instruction_set(instruction_set, []<InstructionSet Set>() { return row_sums_for<Set, T>(); });
}

/// Adds up of_run(cells, offset) for the runs of cells that make up the block.
template <class Result, class OfRun>
Result reduce_block(const Layout& layout, int threads, OfRun of_run) {
  const Runs runs(layout.block);
  Result total;
  parallel_ranges(threads, runs.count(), [&](Index begin, Index end, int /*thread*/) {
    Result part;
    for (Index number = begin; number < end; ++number) {
      const Box run = runs[number];
      part = part + of_run(run, layout.shape.offset(run.lo));
    }
#pragma omp critical(halox_reduce)
    total = total + part;
  });
  return total;
}

}  // namespace halox::kernels
