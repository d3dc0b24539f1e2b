// Helpers for code that both the host compiler and nvcc compile.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "halox/box.hpp"

#ifdef __CUDACC__
#define HALOX_HOST_DEVICE __host__ __device__
#else
#define HALOX_HOST_DEVICE
#endif

namespace halox::kernels {

constexpr Index cache_line_bytes = 64;

/// The integer type of a number's size.
template <class Number>
using BitsOf = std::conditional_t<std::is_integral_v<Number>, Number,
                                  std::conditional_t<sizeof(Number) == 8, std::uint64_t, std::uint32_t>>;

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

/// The remainder that is never negative.
constexpr Index wrap(Index value, Index period) { return (value % period + period) % period; }

/// Where part `part` of `parts` begins when `count` items are dealt out evenly, the larger parts first.
constexpr Index even_cut(Index count, Index parts, Index part) {
  return part * (count / parts) + std::min(part, count % parts);
}

template <int N>
struct Constant {
  static constexpr int value = N;
};

template <class Body, int... N>
HALOX_HOST_DEVICE constexpr void unroll([[maybe_unused]] Body body, std::integer_sequence<int, N...> /*indices*/) {
  (body(Constant<N>{}), ...);
}

/// A loop whose index can be a template argument.
template <int Count, class Body>
HALOX_HOST_DEVICE constexpr void unroll(Body body) {
  unroll(body, std::make_integer_sequence<int, Count>{});
}

}  // namespace halox::kernels
