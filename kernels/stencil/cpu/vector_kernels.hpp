// The inner loops of the CPU back end. vector_kernels.cpp is compiled once per instruction set, and one of
// them is picked at run time.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/stencil/cell_formulas.hpp"
#include "kernels/stencil/statistics.hpp"

namespace halox::kernels {

constexpr int max_slab_planes = 4;
constexpr int max_bundle_size = 8;

/// Consecutive planes of a tile in sweep order, which need not be evenly spaced in memory. Each pointer is to the
/// tile's origin in its plane, and starts a cache line.
template <class T>
struct Planes {
  T* const* plane = nullptr;
  Index row_pitch = 0;
};

/// A few planes of one time level to compute. Positions count from the tile's origin.
template <class T>
struct Slab {
  Planes<T> in;  ///< Index 0 is the first plane to compute; its neighbours lie at negative indices too.
  Planes<T> out;
  Planes<T> previous;
  int planes = 0;
  Index x_begin = 0;
  Index x_end = 0;
  Index y_begin = 0;
  Index y_end = 0;

  bool exact = false;  ///< Store nothing outside [x_begin, x_end). In scratch memory, whole vectors will do.
  bool streaming = false;

  Index grid_row_pitch = 0;
  Index grid_plane_pitch = 0;
  Index grid_offset = 0;    ///< Of the origin of the first plane, in the arrays below.
  const T* term = nullptr;  ///< Null for `constant_term`.
  T constant_term{};
  std::array<const T*, 3> faces{};

  /// Rows of the grid to prefetch alongside each bundle of rows, for the tile's origin.
  std::array<const T*, max_bundle_size> prefetch{};
  int prefetch_count = 0;
};

template <class T>
struct VectorKernels {
  void (*update)(const Weights<T>&, const Slab<T>&) = nullptr;
  void (*copy)(const Slab<T>&) = nullptr;    ///< From `in` to `out`.
  int rows = 1;                              ///< `update` is fastest on multiples of this many rows,
  int planes = 1;                            ///< and of this many planes.
  bool may_overwrite_lowest_planes = false;  ///< Of its input, since it is done with them when it stores.

  /// Sums at most Runs::max_length cells.
  BinnedSum (*sum)(Summand, const T* field, const T* other, Index count) = nullptr;
  Fingerprint (*fingerprint)(const T* field, Index first_number, Index count) = nullptr;
  /// Makes this thread's streaming stores visible to other threads.
  void (*fence)() = nullptr;
};

enum class InstructionSet { baseline, avx2, avx512 };

template <InstructionSet Set, class T>
VectorKernels<T> vector_kernels_for(const Stencil& stencil);

/// The names of the instruction sets that this CPU can run, best first.
std::vector<std::string> instruction_sets();

/// The best one for an empty name. Throws UnavailableError for one that this CPU cannot run.
std::string instruction_set_for(const std::string& name);

template <class T>
VectorKernels<T> vector_kernels(const Stencil& stencil, const std::string& instruction_set);

}  // namespace halox::kernels
