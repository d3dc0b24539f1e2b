// Non-owning views of the caller's arrays.
#pragma once

#include <cstddef>
#include <type_traits>

#include "halox/box.hpp"

namespace halox {

/// Where the cells of `box` lie in an array. x is contiguous; pitches count elements and may include padding.
struct ArrayShape {
  Box box;
  Index row_pitch = 0;
  Index plane_pitch = 0;

  /// The shape of an array with no padding.
  static constexpr ArrayShape dense(const Box& box) { return {box, box.extent(0), box.extent(0) * box.extent(1)}; }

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

/// A view of any element type, so that one exchange can carry several types.
struct Field {
  template <class T>
    requires std::is_trivially_copyable_v<T>
  Field(const View<T>& view)  // Implicit, so that a list of views is a list of fields.
      : data(reinterpret_cast<std::byte*>(view.data)), shape(view.shape), element_bytes(sizeof(T)) {}

  std::byte* data;
  ArrayShape shape;
  Index element_bytes;
};

/// Where an array lives.
enum class Memory { host, device };

/// A cudaStream_t, without the CUDA headers. The default is CUDA's default stream; host arrays ignore it.
struct Stream {
  void* handle = nullptr;
};

}  // namespace halox
