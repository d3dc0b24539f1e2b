// A stencil as plain data: what a prebuilt kernel needs to know of its stage. cell_formulas.hpp has the arithmetic.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "halox/box.hpp"

namespace halox::kernels {

constexpr int max_star_radius = 4;
constexpr int max_offset = 8;

/// arms[axis][m - 1] weighs the two cells m away along that axis.
template <class T>
using Arms = std::array<std::array<T, max_star_radius>, 3>;

template <class T>
struct Point {
  std::array<int, 3> offset{};
  T weight{};
};

/// `star` is the sum that `centre` and `arms` weigh. `term` is a constant or a table.
enum class Form {
  diffusion,     ///< u + (term + star)
  leapfrog,      ///< 2u - u_previous + term * star
  flux,          ///< u + (term + the sum over faces of the face's coefficient * (neighbour - u))
  weighted_sum,  ///< term + the sum over `points`
};

struct Stencil {
  Form form = Form::diffusion;
  int axes = 3;
  int radius = 1;  ///< The farthest that any offset reaches.
  double centre = 0;
  Arms<double> arms{};
  std::vector<Point<double>> points{};    ///< In memory order, each offset once.
  std::optional<double> constant_term{};  ///< If not, the term is the first table. Those of the faces follow, by axis.

  /// Sorts the points, and adds up those with the same offset.
  static Stencil weighted_sum(int axes, std::vector<Point<double>> points);

  /// The cells that one step reads.
  [[nodiscard]] Halo reach() const;

  [[nodiscard]] bool has_two_levels() const { return form == Form::leapfrog; }

  /// Rounds the arms to `digits` binary digits in such a way that the centre cancels them exactly. Otherwise
  /// every step would scale a uniform field by the same rounding error, and the mean would drift.
  void balance(int digits);
};

}  // namespace halox::kernels
