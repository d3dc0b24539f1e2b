// What halox passes to a stage's kernel. Cells count from the first stored one, in sweep order.
#pragma once

// NOLINTBEGIN(*-c-arrays): generated source has no std::array.
namespace halox::kernels::portable {

constexpr int most_fields = 64;
constexpr int most_tables = 64;

/// Values that depend on the cell alone. A pitch is zero along an axis on which they do not vary.
template <class T>
struct Table {
  const T* data;
  long row_pitch;
  long plane_pitch;
};

template <class T>
struct StageArguments {
  T* arrays[2 * most_fields];  ///< Those of the stage's operands.
  Table<T> tables[most_tables];
  const T* uniforms;  ///< Values that are the same in all cells.
  long row_pitch;
  long plane_pitch;
};

/// A compiled stage with no more arrays than this ignores `for_next_tile`, which would cost it more than it saves.
constexpr int few_arrays = 3;

/// A box for the CPU.
struct Rows {
  long lo[3];
  long hi[3];
  long aligned_x;      ///< The start of the cache line that holds lo[0].
  long prefetch_lead;  ///< In elements; 0 where the arrays are in the cache.
  bool streams;        ///< Nothing will read the results soon, so they may be written past the cache.
  /// Null, or an array that a kernel may prefetch instead of those that it reads, at the offset of each cell.
  const void* for_next_tile;
};

}  // namespace halox::kernels::portable
// NOLINTEND(*-c-arrays)
