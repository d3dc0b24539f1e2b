// The update of one cell in the prebuilt kernels, for both the CPU and a GPU. app/model/stencil_program.cpp lists the
// same operations in the same order, as instructions.
//
// `Cells` is a back end's view of the cells around the one being updated. Its values are scalars on a GPU and vectors
// on the CPU. Its fused(a, b, c) is a * b + c, rounded once.
#pragma once

#include "kernels/runtime/portable.hpp"
#include "kernels/stage/formulas/arguments.hpp"
#include "kernels/stage/stencil.hpp"

namespace halox::kernels {

constexpr int max_fixed_points = 27;

/// A stencil's numbers in the precision of the run.
template <class T>
struct Weights {
  T constant_term{};
  bool term_varies = false;
  T centre{};
  Arms<T> arms{};
  std::array<T, max_fixed_points> fixed{};  ///< Of the first points, for shapes whose offsets are compiled in.
  const Point<T>* list = nullptr;           ///< All points, in sweep order, in the back end's memory.
  int count = 0;
};

/// With y and z swapped on a two-axis grid, as axis_order.hpp has it.
template <class T>
std::vector<Point<T>> points_in_sweep_order(const Stencil& stencil) {
  std::vector<Point<T>> points;
  for (auto [offset, weight] : stencil.points) {
    if (stencil.axes == 2) std::swap(offset[1], offset[2]);
    points.push_back({offset, static_cast<T>(weight)});
  }
  return points;
}

template <class T>
Weights<T> weights_of(const Stencil& stencil, const Point<T>* list = nullptr) {
  Weights<T> weights{.constant_term = static_cast<T>(stencil.constant_term.value_or(0)),
                     .term_varies = !stencil.constant_term,
                     .centre = static_cast<T>(stencil.centre),
                     .list = list,
                     .count = static_cast<int>(stencil.points.size())};
  for (int axis = 0; axis < 3; ++axis) {
    for (int m = 0; m < max_star_radius; ++m) weights.arms[axis][m] = static_cast<T>(stencil.arms[axis][m]);
  }
  for (int n = 0; n < std::min(weights.count, max_fixed_points); ++n) {
    weights.fixed[n] = static_cast<T>(stencil.points[n].weight);
  }
  return weights;
}

/// The arrays of a prebuilt stage, which all have one layout.
template <class T>
struct StencilArrays {
  const T* in = nullptr;
  T* out = nullptr;                 ///< For a stencil with two levels, it holds the level before `in`.
  const T* term = nullptr;          ///< Null for a constant one.
  std::array<const T*, 3> faces{};  ///< For Form::flux: the coefficient of each cell's low face, by axis.
};

template <class T>
StencilArrays<T> arrays_of(const Weights<T>& weights, const portable::StageArguments<T>& given) {
  const portable::Table<T>* const faces = given.tables + (weights.term_varies ? 1 : 0);
  return {given.arrays[0],
          given.arrays[1],
          weights.term_varies ? given.tables[0].data : nullptr,
          {faces[0].data, faces[1].data, faces[2].data}};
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
    sum = Cells::fused(Cells::uniform(weights.arms[axis][m - 1]), along<axis, -m>(u) + along<axis, m>(u), sum);
  });
  return sum;
}

/// What a back end needs to know of a formula. `Radius` is how far its compiled-in offsets reach.
template <int Axes, int Radius>
struct FormulaTraits {
  static constexpr int axes = Axes;
  static constexpr int radius = Radius;
  static constexpr bool is_star = true;  ///< Reads along the axes only, at compiled-in offsets.
  static constexpr bool has_two_levels = false;
};

template <int Axes, int Radius>
struct Diffusion : FormulaTraits<Axes, Radius> {
  template <class T, class Cells>
  HALOX_HOST_DEVICE static auto update(const Weights<T>& weights, const Cells& u) {
    const auto centre = along<0, 0>(u);
    return centre + add_arms<Axes, Radius>(weights, u, Cells::fused(Cells::uniform(weights.centre), centre, u.term()));
  }
};

template <int Axes, int Radius>
struct Leapfrog : FormulaTraits<Axes, Radius> {
  static constexpr bool has_two_levels = true;

  template <class T, class Cells>
  HALOX_HOST_DEVICE static auto update(const Weights<T>& weights, const Cells& u) {
    const auto centre = along<0, 0>(u);
    const auto star = add_arms<Axes, Radius>(weights, u, Cells::uniform(weights.centre) * centre);
    return Cells::fused(u.term(), star, centre + centre - u.previous());
  }
};

template <int Axes>
struct Flux : FormulaTraits<Axes, 1> {
  template <class T, class Cells>
  HALOX_HOST_DEVICE static auto update(const Weights<T>& /*weights*/, const Cells& u) {
    const auto centre = along<0, 0>(u);
    auto sum = u.term();
    unroll<Axes>([&](auto each) {
      constexpr int axis = decltype(each)::value;
      sum = Cells::fused(u.template face<axis, 0>(), along<axis, -1>(u) - centre, sum);
      sum = Cells::fused(u.template face<axis, 1>(), along<axis, 1>(u) - centre, sum);
    });
    return centre + sum;
  }
};

/// offset(n, axis) is that of point n in memory order.
template <int Axes, int Radius>
struct StarShape : FormulaTraits<Axes, Radius> {
  static constexpr int points = 1 + 2 * Axes * Radius;

  static constexpr int offset(int n, int axis) {
    const int from_centre = n - Axes * Radius;
    const int rank = (from_centre < 0 ? -from_centre : from_centre) - 1;
    if (from_centre == 0 || rank / Radius != axis) return 0;
    return (from_centre < 0 ? -1 : 1) * (rank % Radius + 1);
  }
};

template <int Axes>
struct BoxShape : FormulaTraits<Axes, 1> {
  static constexpr bool is_star = false;
  static constexpr int points = Axes == 2 ? 9 : 27;

  static constexpr int offset(int n, int axis) { return axis >= Axes ? 0 : n / std::array{1, 3, 9}[axis] % 3 - 1; }
};

template <class Shape>
struct FixedSum : Shape {
  template <class T, class Cells>
  HALOX_HOST_DEVICE static auto update(const Weights<T>& weights, const Cells& u) {
    auto sum = u.term();
    unroll<Shape::points>([&](auto each) {
      constexpr int n = decltype(each)::value;
      sum = Cells::fused(Cells::uniform(weights.fixed[n]),
                         u.template at<Shape::offset(n, 0), Shape::offset(n, 1), Shape::offset(n, 2)>(), sum);
    });
    return sum;
  }
};

template <int Axes>
struct ListSum : FormulaTraits<Axes, 0> {
  static constexpr bool is_star = false;

  template <class T, class Cells>
  HALOX_HOST_DEVICE static auto update(const Weights<T>& weights, const Cells& u) {
    auto sum = u.term();
    for (int n = 0; n < weights.count; ++n) {
      sum = Cells::fused(Cells::uniform(weights.list[n].weight), u.at_offset(weights.list[n].offset), sum);
    }
    return sum;
  }
};

}  // namespace halox::kernels
