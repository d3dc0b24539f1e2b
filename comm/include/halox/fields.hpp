// The three ways in which a field can be spread over the ranks. One exchange may mix them.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "halox/decomposition.hpp"
#include "halox/view.hpp"

namespace halox {

/// How an array holds several values for each cell or entry, such as tracers or populations. They have no ghosts.
struct Components {
  enum class Layout { none, interleaved, planar, along_an_axis };

  /// A cell's components lie side by side. It is for a view, whose shape then counts whole cells, or for a vector.
  static constexpr Components interleaved(Index count) { return {Layout::interleaved, count}; }
  /// Each component is a whole array, one after the other. It is for a view of the first, or for a vector.
  static constexpr Components planar(Index count) { return {Layout::planar, count}; }
  /// This axis of an mdspan or a Kokkos view counts them, and -1 is the last.
  static constexpr Components along(int axis) { return {Layout::along_an_axis, 0, axis}; }

  Layout layout = Layout::none;
  Index count = 1;
  int axis = 0;
};

/// For each component, the offsets at which your stencil reads it. Only the ghosts that those reach are exchanged.
using Reads = std::vector<std::vector<Index3>>;

/// A field with one block on each rank, and a grid and a halo of its own, as on a staggered grid.
struct DistributedField {
  Field field;  ///< It must hold this rank's block and its ghosts, unless the block is empty.
  Decomposition decomposition;
  Halo halo;
  std::string name{};  ///< For error messages.
  Components components{};
  Reads reads{};  ///< If there are any, they take the place of `halo`, but may not reach past `ghosts`.
  std::optional<Halo>
      ghosts{};  ///< Those that the array has, where they are more than `halo`. Only containers need it.
};

/// A field with any number of blocks on each rank. No rank needs to know the blocks of another.
struct BlockField {
  Field field;  ///< Field::of_blocks(), with an array for each of `blocks`.
  Grid grid;
  std::vector<Box> blocks;  ///< This rank's, without their ghosts.
  Halo halo;
  std::string name{};
  bool holes = false;  ///< Allows cells that no block owns. A ghost there is left alone.
  Components components{};
  Reads reads{};
  std::optional<Halo> ghosts{};
};

/// A list of entries with global numbers, as on an unstructured mesh. An entry that is not owned gets the value of the
/// owned entry with the same id, on this rank or another.
struct IndexedField {
  Field field;
  std::vector<Index> ids;  ///< For each entry, any number that is not negative; or -1 to leave the entry alone.
  std::vector<bool> owned;
  std::vector<int> signs{};  ///< If there are any, an entry that is not owned gets its owner's value times its 1 or -1.
  std::string name{};
  Components components{};  ///< Only for a vector or a view. Otherwise, all axes but one count components.
  int entry_axis = 0;       ///< The axis that counts entries, and -1 is the last.
};

using AnyField = std::variant<DistributedField, BlockField, IndexedField>;

}  // namespace halox
