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

/// With four axes, and its strides spelt out. Throws UsageError, which names `title`, if it makes no sense.
halox_array normalised(const halox_array& array, const std::string& title);

// The rest take normalised arrays.

/// Whether one axis is contiguous, and each of the others steps over all that are faster.
bool is_usable_in_place(const halox_array& array);
Field field_of(const halox_array& array);
bool have_one_layout(const halox_array& a, const halox_array& b);

/// "(8, 10)"
std::string tuple_text(std::span<const Index> values, int axes);
/// "an array of (8, 10) float64 on the host, with strides of (80, 8) bytes"
std::string array_text(const halox_array& array);

}  // namespace halox::detail
