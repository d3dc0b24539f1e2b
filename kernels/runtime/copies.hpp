// Every pack, unpack and sum of an exchange is a list of these copies, whatever its pattern.
#pragma once

#include <cstdint>

#include "halox/view.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::kernels {

using RowNumber = std::uint32_t;

/// One end of a copy, in bytes from the start of array number `array`.
struct CopyEnd {
  Index array = 0;
  Index offset = 0;
  Index row_pitch = 0;
  Index plane_pitch = 0;
  const RowNumber* row_list = nullptr;  ///< If there is one, row n of the copy is row row_list[n] of the array.

  [[nodiscard]] constexpr Index start_of(Index row, Index plane) const {
    return offset + (row_list != nullptr ? row_list[row] : row) * row_pitch + plane * plane_pitch;
  }
};

/// Planes of rows of contiguous bytes.
struct BoxCopy {
  CopyEnd from;
  CopyEnd to;
  Index row_bytes = 0;
  Index rows = 0;
  Index planes = 0;
  Field::Number negates = Field::Number::none;  ///< Takes the bytes for such numbers, and changes their signs.

  [[nodiscard]] constexpr Index bytes() const { return row_bytes * rows * planes; }
  [[nodiscard]] constexpr bool has_row_list() const { return from.row_list != nullptr || to.row_list != nullptr; }

  [[nodiscard]] BoxCopy with_rows(Index begin, Index end) const {
    BoxCopy part = *this;
    part.rows = end - begin;
    for (CopyEnd* side : {&part.from, &part.to}) {
      if (side->row_list != nullptr) {
        side->row_list += begin;
      } else {
        side->offset += begin * side->row_pitch;
      }
    }
    return part;
  }

  [[nodiscard]] BoxCopy with_planes(Index begin, Index end) const {
    BoxCopy part = *this;
    part.planes = end - begin;
    for (CopyEnd* side : {&part.from, &part.to}) side->offset += begin * side->plane_pitch;
    return part;
  }
};

/// The end of a copy that starts at `cell` of the view `field`, which will be array number `array`.
inline CopyEnd copy_end(Index array, const Field& field, const Index3& cell) {
  const Index size = field.element_bytes;
  return {array, field.shape.offset(cell) * size, field.shape.row_pitch * size, field.shape.plane_pitch * size};
}

inline BoxCopy box_copy(const CopyEnd& from, const CopyEnd& to, const Box& box, Index element_bytes) {
  return {from, to, box.extent(0) * element_bytes, box.extent(1), box.extent(2)};
}

/// Returns visit(a zero of the type that adds and negates such numbers).
template <class Visit>
constexpr auto with_type_of(Field::Number number, Visit visit) {
  switch (number) {
    case Field::Number::int8:
      return visit(std::uint8_t{});
    case Field::Number::int16:
      return visit(std::uint16_t{});
    case Field::Number::int32:
      return visit(std::uint32_t{});
    case Field::Number::int64:
      return visit(std::uint64_t{});
    case Field::Number::float32:
      return visit(float{});
    default:
      return visit(double{});
  }
}

/// Changes a number's sign, given its bits. A GPU's own negation would give another NaN than the CPU's.
template <class Number>
constexpr BitsOf<Number> negated(BitsOf<Number> bits) {
  constexpr BitsOf<Number> sign_bit = BitsOf<Number>{1} << (8 * sizeof bits - 1);
  return std::is_integral_v<Number> ? 0 - bits : bits ^ sign_bit;
}

constexpr Index bytes_of(Field::Number number) {
  return with_type_of(number, [](auto zero) { return Index{sizeof zero}; });
}

}  // namespace halox::kernels
