// How halox finds the elements of a C++ container. It goes by the container's member functions, and so needs none of
// their libraries.
#pragma once

#include <ranges>
#include <type_traits>

#include "halox/index.hpp"

namespace halox {

/// Three of a grid, and one that counts components.
constexpr int most_array_axes = 4;

/// An array's axes, in the order of its own indices.
struct ArrayAxes {
  int count = 0;
  std::array<Index, most_array_axes> extents{};
  std::array<Index, most_array_axes> strides{};  ///< In elements.

  friend bool operator==(const ArrayAxes&, const ArrayAxes&) = default;
};

namespace detail {

template <class Container>
constexpr auto first_element(Container& container) {
  if constexpr (requires { container.data().get(); }) {
    return container.data().get();  // Thrust's device pointer.
  } else if constexpr (requires { container.data(); }) {
    return container.data();
  } else if constexpr (requires { container.data_handle(); }) {
    return container.data_handle();
  }
}

template <class Container>
using ElementOf = std::remove_pointer_t<decltype(first_element(std::declval<Container&>()))>;

template <class Container>
concept HasAxes = requires(Container& container) {
  container.extent(0);
  container.stride(0);
};

/// A temporary vector would be gone before its ghosts could be read.
template <class Container>
concept IsFlat = (std::is_lvalue_reference_v<Container> || std::ranges::borrowed_range<Container>) &&
                 requires(Container& container) { container.size(); };

template <class Container>
ArrayAxes axes_of(const Container& container) {
  if constexpr (HasAxes<Container>) {
    ArrayAxes axes;
    if constexpr (requires { container.rank(); }) {
      axes.count = static_cast<int>(container.rank());
    } else {
      axes.count = static_cast<int>(Container::rank);  // Kokkos before version 4.1.
    }
    for (int axis = 0; axis < axes.count && axis < most_array_axes; ++axis) {
      axes.extents[axis] = static_cast<Index>(container.extent(axis));
      axes.strides[axis] = static_cast<Index>(container.stride(axis));
    }
    return axes;
  } else {
    return {1, {static_cast<Index>(container.size())}, {1}};
  }
}

}  // namespace detail

/// An mdspan, a Kokkos view, or a vector of the standard library or of Thrust, whose elements are plain data that may
/// be written.
template <class Container>
concept ArrayContainer =
    (detail::HasAxes<Container> || detail::IsFlat<Container>) &&
    std::is_trivially_copyable_v<detail::ElementOf<Container>> && !std::is_const_v<detail::ElementOf<Container>> &&
    !requires(detail::ElementOf<Container> view) { view.shape.box; };

}  // namespace halox
