// Cell indices, for host and device code alike.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

namespace halox {

using Index = std::int64_t;
using Index3 = std::array<Index, 3>;

namespace detail {

/// libstdc++ compares arrays of integers by memcmp, which a GPU lacks. nvcc gives no warning: it takes the call for
/// unreachable, and drops the branch that leads to it.
constexpr bool equal(const Index3& a, const Index3& b) { return a[0] == b[0] && a[1] == b[1] && a[2] == b[2]; }

}  // namespace detail
}  // namespace halox

// Keeps `==` on Index3 in the caller's kernels out of that trap. Only in std is it found from every namespace.
#if defined(__CUDA_ARCH__) && !defined(HALOX_NO_INDEX3_OVERLOAD)
namespace std {
template <same_as<halox::Index> Element>
constexpr bool operator==(const array<Element, 3>& a, const array<Element, 3>& b) {
  return halox::detail::equal(a, b);
}
}  // namespace std
#endif
