// Arrays as other languages describe them: by type, extents and strides, with any axis contiguous.
#pragma once

#include <span>
#include <string>

#include "halox/halox.h"
#include "halox/view.hpp"

namespace halox::detail {

struct ElementType {
  const char* name;
  Index bytes;
  Index alignment;
  Field::Number number;
};

const ElementType& element_type_of(const halox_array& array);

/// For halox's x, y and z, the caller's axis.
using AxisOrder = std::array<int, 3>;

/// C's order first, so that it wins where an array fits several.
constexpr std::array<AxisOrder, 6> axis_orders{{{2, 1, 0}, {0, 1, 2}, {1, 0, 2}, {1, 2, 0}, {0, 2, 1}, {2, 0, 1}}};

/// With three axes, and its strides spelt out. Throws UsageError, which names `title`, if it makes no sense.
halox_array normalised(const halox_array& array, const std::string& title);

// The rest take normalised arrays.

/// A bit for each of axis_orders in which the array can be used in place.
unsigned usable_orders(const halox_array& array);
/// The same elements, with the cell `first` at the front.
Field field_of(const halox_array& array, const AxisOrder& order, const Index3& first);
bool have_one_layout(const halox_array& a, const halox_array& b);

/// "(8, 10)"
std::string tuple_text(std::span<const Index> values, int axes);
/// "an array of (8, 10) float64 on the host, with strides of (80, 8) bytes"
std::string array_text(const halox_array& array);

}  // namespace halox::detail
