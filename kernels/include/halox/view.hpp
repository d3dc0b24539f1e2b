// Non-owning views of the caller's arrays.
#pragma once

#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>

#include "halox/box.hpp"
#include "halox/containers.hpp"

namespace halox {

/// Where the cells of `box` lie in an array. x is contiguous; pitches count elements and may include padding.
struct ArrayShape {
  Box box;
  Index row_pitch = 0;
  Index plane_pitch = 0;

  /// The shape of an array with no padding.
  static constexpr ArrayShape dense(const Box& box) { return {box, box.extent(0), box.extent(0) * box.extent(1)}; }

  /// Elements between neighbours along each axis.
  [[nodiscard]] constexpr Index3 strides() const { return {1, row_pitch, plane_pitch}; }

  /// Elements between the cell box.lo and `cell`.
  [[nodiscard]] constexpr Index offset(const Index3& cell) const {
    return (cell[0] - box.lo[0]) + (cell[1] - box.lo[1]) * row_pitch + (cell[2] - box.lo[2]) * plane_pitch;
  }

  friend constexpr bool operator==(const ArrayShape&, const ArrayShape&) = default;
};

/// An array of cells, ghosts included, in host or device memory.
template <class T>
struct View {
  T* data = nullptr;  ///< The cell shape.box.lo.
  ArrayShape shape;

  [[nodiscard]] constexpr T& operator[](const Index3& cell) const { return data[shape.offset(cell)]; }
};

/// The array of a field, or the arrays of its blocks, of any element type. It owns no cells.
struct Field {
  /// The numbers that an element consists of, for adding. Integers wrap around, so their sign does not matter.
  enum class Number { none, int8, int16, int32, int64, float32, float64 };

  template <class T>
    requires std::is_trivially_copyable_v<T>
  Field(const View<T>& view)  // Implicit, so that a list of views is a list of fields.
      : Field(reinterpret_cast<std::byte*>(view.data), view.shape, sizeof(T), number_in<T>()) {}

  /// A container as it is. The exchange works out which cells it holds, from the block and the ghosts.
  template <ArrayContainer Container>
  Field(Container&& container)  // NOLINT(bugprone-forwarding-reference-overload): a Field is no container.
      : Field(reinterpret_cast<std::byte*>(detail::first_element(container)), detail::axes_of(container),
              sizeof(detail::ElementOf<Container>), number_in<detail::ElementOf<Container>>()) {}

  /// These two are for a type that is known only at run time.
  Field(std::byte* first, const ArrayAxes& of_array, Index bytes, Number of_element)
      : data(first), element_bytes(bytes), number(of_element), axes(of_array) {}
  Field(std::byte* first, const ArrayShape& of_array, Index bytes, Number of_element)
      : data(first), shape(of_array), element_bytes(bytes), number(of_element) {}

  /// The views or containers of this rank's blocks of one field. There may be none.
  template <std::ranges::range Arrays>
  static Field of_blocks(Arrays&& arrays) {
    Field field = absent();
    field.blocks = std::make_shared<std::vector<Field>>(std::ranges::begin(arrays), std::ranges::end(arrays));
    return field;
  }
  static Field of_blocks(std::initializer_list<Field> arrays) { return of_blocks(std::views::all(arrays)); }

  /// Stands for a field that one exchange is to leave out.
  static Field absent() { return {nullptr, ArrayShape{}, 0, Number::none}; }
  [[nodiscard]] bool is_absent() const { return element_bytes == 0 && !blocks; }

  std::byte* data;
  ArrayShape shape;  ///< Of a view.
  Index element_bytes;
  Number number;
  ArrayAxes axes;  ///< Of a container.
  std::shared_ptr<std::vector<Field>> blocks;

 private:
  template <class T>
  static constexpr Number number_in() {
    constexpr bool is_complex = requires(T element) { element.imag(); };
    constexpr bool is_array = requires { std::tuple_size<T>::value; };
    if constexpr ((is_complex || is_array) && requires { typename T::value_type; }) {
      return number_in<typename T::value_type>();
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
      return sizeof(T) == 1   ? Number::int8
             : sizeof(T) == 2 ? Number::int16
             : sizeof(T) == 4 ? Number::int32
                              : Number::int64;
    } else {
      return std::is_same_v<T, float> ? Number::float32 : std::is_same_v<T, double> ? Number::float64 : Number::none;
    }
  }
};

/// Where an array lives.
enum class Memory { host, device };

/// A cudaStream_t, without the CUDA headers. The default is CUDA's default stream; host arrays ignore it.
struct Stream {
  void* handle = nullptr;
};

}  // namespace halox
