#include "comm/bindings/arrays.hpp"

#include <bit>

#include "halox/error.hpp"

namespace halox::detail {
namespace {

/// In the order of halox_type.
constexpr auto element_types = [] {
  using enum Field::Number;
  return std::to_array<ElementType>({{"float32", 4, 4, float32},
                                     {"float64", 8, 8, float64},
                                     {"complex64", 8, 4, float32},
                                     {"complex128", 16, 8, float64},
                                     {"int8", 1, 1, int8},
                                     {"int16", 2, 2, int16},
                                     {"int32", 4, 4, int32},
                                     {"int64", 8, 8, int64},
                                     {"uint8", 1, 1, int8},
                                     {"uint16", 2, 2, int16},
                                     {"uint32", 4, 4, int32},
                                     {"uint64", 8, 8, int64},
                                     {"float16", 2, 2, none},
                                     {"bfloat16", 2, 2, none},
                                     {"bool", 1, 1, none}});
}();

bool is_empty(const halox_array& array) { return std::ranges::min(array.extents) == 0; }

}  // namespace

const ElementType& element_type_of(const halox_array& array) { return element_types[array.type - HALOX_FLOAT32]; }

halox_array normalised(const halox_array& array, const std::string& title) {
  if (array.axes < 1 || array.axes > most_array_axes) {
    throw UsageError(title + " has " + std::to_string(array.axes) + " axes; an array takes from 1 to 4");
  }
  if (array.type < HALOX_FLOAT32 || array.type > HALOX_BOOL) {
    throw UsageError(title + " has no element type that halox knows; it may not be allocated, or its `type` not set");
  }
  if (array.memory != HALOX_HOST && array.memory != HALOX_DEVICE) {
    throw UsageError("the `memory` of " + title + " is neither HALOX_HOST nor HALOX_DEVICE");
  }
  const ElementType& type = element_type_of(array);
  if ((std::bit_cast<Index>(array.data) & (type.alignment - 1)) != 0) {
    throw UsageError(title + " is not aligned for " + type.name + "; give it memory of its own");
  }
  halox_array full = array;
  const bool is_plain = std::all_of(array.strides, array.strides + array.axes, std::logical_not{});
  Index plain_stride = type.bytes;
  for (int axis = most_array_axes - 1; axis >= 0; --axis) {
    if (axis >= array.axes) full.extents[axis] = 1;
    if (is_plain) full.strides[axis] = plain_stride;
    if (full.extents[axis] < 0 || __builtin_mul_overflow(plain_stride, full.extents[axis], &plain_stride)) {
      throw UsageError(title + " cannot have the extents " + tuple_text(array.extents, array.axes));
    }
  }
  return full;
}

bool is_usable_in_place(const halox_array& array) {
  std::vector<std::pair<Index, Index>> strides_and_extents;
  for (int axis = 0; axis < array.axes; ++axis) {
    if (array.extents[axis] > 1) strides_and_extents.emplace_back(array.strides[axis], array.extents[axis]);
  }
  if (is_empty(array) || strides_and_extents.empty()) return true;
  std::ranges::sort(strides_and_extents);
  const Index element = element_type_of(array).bytes;
  // An axis of one element counts as contiguous.
  if (std::ssize(strides_and_extents) == array.axes && strides_and_extents[0].first != element) return false;
  Index span = element;
  for (const auto& [stride, extent] : strides_and_extents) {
    if (stride < span || stride % element != 0) return false;
    span += stride * (extent - 1);
  }
  return true;
}

Field field_of(const halox_array& array) {
  const ElementType& type = element_type_of(array);
  ArrayAxes axes{array.axes};
  for (int axis = 0; axis < array.axes; ++axis) {
    axes.extents[axis] = array.extents[axis];
    axes.strides[axis] = array.extents[axis] > 1 ? array.strides[axis] / type.bytes : 1;
  }
  return {static_cast<std::byte*>(array.data), axes, type.bytes, type.number};
}

bool have_one_layout(const halox_array& a, const halox_array& b) {
  bool alike = a.type == b.type && a.memory == b.memory && a.axes == b.axes;
  for (int axis = 0; axis < most_array_axes; ++axis) {
    alike = alike && a.extents[axis] == b.extents[axis] &&
            (a.strides[axis] == b.strides[axis] || a.extents[axis] == 1 || is_empty(a));
  }
  return alike;
}

std::string tuple_text(std::span<const Index> values, int axes) {
  std::string text;
  for (const Index value : values.first(axes)) text += (text.empty() ? "(" : ", ") + std::to_string(value);
  return text + ")";
}

std::string array_text(const halox_array& array) {
  return "an array of " + tuple_text(array.extents, array.axes) + " " + element_type_of(array).name +
         (array.memory == HALOX_DEVICE ? " on the GPU" : " on the host") + ", with strides of " +
         tuple_text(array.strides, array.axes) + " bytes";
}

}  // namespace halox::detail
