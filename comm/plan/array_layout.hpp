// Where an array's elements lie, in one form for views, containers and the arrays of other languages.
#pragma once

#include "halox/fields.hpp"

namespace halox::detail {

constexpr int fourth_axis = 3;

/// On a grid, the first three axes are those of `box`, and the fourth counts components. In an index list the fourth
/// counts entries, and the others components.
struct ArrayLayout {
  Box box{};
  Index fourth_extent = 0;
  std::array<Index, 4> strides{};  ///< In bytes.

  [[nodiscard]] Index extent(int axis) const { return axis == fourth_axis ? fourth_extent : box.extent(axis); }
  [[nodiscard]] bool empty() const { return box.empty() || fourth_extent == 0; }
};

/// The four axes, from the one that varies fastest.
using AxisOrder = std::array<int, 4>;

AxisOrder order_in_memory(const ArrayLayout& layout);

// These throw UsageError, with a text that begins with `title`.

/// A container must hold exactly the cells of `stored`, which is a block with its ghosts. A view knows its own.
ArrayLayout layout_on_grid(const Field& array, const Box& stored, const Components& components,
                           const std::string& title);
ArrayLayout layout_in_list(const IndexedField& field, const std::string& title);

}  // namespace halox::detail
