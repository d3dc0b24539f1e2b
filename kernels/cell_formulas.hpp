// The update of one cell, written once for both back ends. The order of operations here defines halox's bits.
//
// `Cells` is a back end's window on the cell being updated. Its values are scalars on a GPU and bundles of
// vectors on the CPU, and offer +, -, * and fused(a, b, c), which is a * b + c rounded once.
#pragma once

#include <cmath>
#include <concepts>

#include "halox/error.hpp"
#include "kernels/portable.hpp"
#include "kernels/stencil.hpp"

namespace halox::kernels {

template <std::floating_point T>
HALOX_HOST_DEVICE T fused(T a, T b, T c) {
  return std::fma(a, b, c);
}

/// A stencil's numbers in the precision of the run.
template <class T>
struct Weights {
  T centre{};
  Arms<T> arms{};
};

template <class T>
Weights<T> weights_of(const Stencil& stencil) {
  Weights<T> weights{.centre = static_cast<T>(stencil.centre)};
  for (int axis = 0; axis < 3; ++axis) {
    for (int m = 0; m < max_star_radius; ++m) weights.arms[axis][m] = static_cast<T>(stencil.arms[axis][m]);
  }
  return weights;
}

template <int Axis, int Distance, class Cells>
HALOX_HOST_DEVICE auto along(const Cells& u) {
  return u.template at<Axis == 0 ? Distance : 0, Axis == 1 ? Distance : 0, Axis == 2 ? Distance : 0>();
}

/// Adds the arms of a symmetric star to `sum`: x first, and near before far.
template <int Axes, int Radius, class T, class Cells, class Value>
HALOX_HOST_DEVICE Value add_arms(const Weights<T>& weights, const Cells& u, Value sum) {
  unroll<Axes * Radius>([&](auto arm) {
    constexpr int axis = decltype(arm)::value / Radius;
    constexpr int m = decltype(arm)::value % Radius + 1;
    sum = fused(Value(weights.arms[axis][m - 1]), along<axis, -m>(u) + along<axis, m>(u), sum);
  });
  return sum;
}

template <int Axes, int Radius>
struct Diffusion {
  static constexpr int axes = Axes;
  static constexpr int radius = Radius;

  template <class T, class Cells>
  HALOX_HOST_DEVICE static auto update(const Weights<T>& weights, const Cells& u) {
    using Value = typename Cells::Value;
    const Value centre = along<0, 0>(u);
    return centre + add_arms<Axes, Radius>(weights, u, fused(Value(weights.centre), centre, u.term()));
  }
};

/// Calls use(Constant<value>{}) for a run-time value in [1, Max].
template <int Max, class Use>
void with_constant(int value, Use use) {
  if (value < 1 || value > Max) throw UsageError("no kernel is built for a stencil of this size");
  unroll<Max>([&](auto n) {
    if (value == decltype(n)::value + 1) use(Constant<decltype(n)::value + 1>{});
  });
}

/// Calls use(Formula{}) with the formula that computes `stencil`.
template <class Use>
void with_formula(const Stencil& stencil, Use use) {
  with_constant<3>(stencil.axes, [&](auto axes) {
    with_constant<max_star_radius>(
        stencil.radius, [&](auto radius) { use(Diffusion<decltype(axes)::value, decltype(radius)::value>{}); });
  });
}

}  // namespace halox::kernels
