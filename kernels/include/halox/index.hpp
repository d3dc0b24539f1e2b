// Cell indices, for host and device code alike.
#pragma once

#include <array>
#include <cstdint>

namespace halox {

using Index = std::int64_t;

/// One number for each of x, y and z: a std::array, with an `==` that also works in a kernel.
/// It must stay an aggregate: with a constructor, nvcc 13 drops the `{}` from `Box{{}, high}`.
struct Index3 : std::array<Index, 3> {
  // libstdc++ compares arrays of integers by memcmp, which a GPU lacks. nvcc gives no warning: it takes the call for
  // unreachable, and drops the branch that leads to it.
  friend constexpr bool operator==(const Index3& a, const Index3& b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
  }
};

}  // namespace halox

// These two allow `auto [i, j, k] = cell`.
template <>
struct std::tuple_size<halox::Index3> : std::integral_constant<std::size_t, 3> {};
template <std::size_t Axis>
struct std::tuple_element<Axis, halox::Index3> : std::type_identity<halox::Index> {};
