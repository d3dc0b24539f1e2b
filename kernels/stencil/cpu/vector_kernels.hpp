// The inner loops of the CPU back end. vector_kernels.cpp is compiled once per instruction set, and one of
// them is picked at run time.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/stencil/cell_formulas.hpp"
#include "kernels/stencil/linear_operations.hpp"
#include "kernels/stencil/statistics.hpp"

namespace halox::kernels {

/// A box of cells to update, in sweep order. All arrays have the same layout.
template <class T>
struct Slab {
  const T* in = nullptr;
  T* out = nullptr;         ///< For a stencil with two levels, it holds the level before `in`.
  const T* term = nullptr;  ///< Null for `constant_term`.
  T constant_term{};
  std::array<const T*, 3> faces{};

  Index origin = 0;  ///< The offset of the cache line that holds the first cell. `x_begin` and `x_end` count from it.
  Index row_pitch = 0;
  Index plane_pitch = 0;
  Index x_begin = 0;
  Index x_end = 0;
  Index rows = 0;
  Index planes = 0;

  bool streaming = false;   ///< Writes past the cache.
  Index prefetch_lead = 0;  ///< In elements; 0 where the arrays are in the cache.
};

/// Rows of one plane, with no more cells than a double can sum the digits of.
struct Patch {
  static constexpr Index max_cells = 8192;

  Index length = 0;
  Index rows = 1;
  Index row_pitch = 0;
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
using RowOperands = std::array<const T*, 3>;
template <class T>
using RowOperation = void (*)(T* results, const RowOperands<T>& operands, Index count);

template <class T>
struct VectorKernels {
  void (*update)(const Weights<T>&, const Slab<T>&) = nullptr;
  int planes = 1;  ///< `update` is fastest on multiples of this many.

  /// Takes one pass where no term lies above the bin `least_top`, and else two.
  BinnedSum (*sum)(Summand, const T* field, const T* other, const Patch&, int least_top) = nullptr;
  Fingerprint (*fingerprint)(const T* field, Index first_number, Index count) = nullptr;
  /// Makes this thread's streaming stores visible to other threads.
  void (*fence)() = nullptr;
  /// By its name in formulas/. Null for another name.
  RowOperation<T> (*row_operation)(std::string_view name) = nullptr;
  /// Any but a sum.
  void (*run_operation)(const Operation<T>&, const Box& cells) = nullptr;
};

enum class InstructionSet { baseline, avx2, avx512 };

template <InstructionSet Set, class T>
VectorKernels<T> vector_kernels_for(const Stencil& stencil);

/// The names of the instruction sets that halox has code for, best first.
std::vector<std::string> built_instruction_sets();
/// Those that this CPU can run.
std::vector<std::string> instruction_sets();

/// The best one for an empty name. Throws UnavailableError for one that this CPU cannot run.
std::string instruction_set_for(const std::string& name);

template <class T>
VectorKernels<T> vector_kernels(const Stencil& stencil, const std::string& instruction_set);

}  // namespace halox::kernels
