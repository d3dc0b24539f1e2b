// A stencil as plain data. cell_formulas.hpp turns it into arithmetic.
#pragma once

#include <array>

#include "halox/box.hpp"

namespace halox::kernels {

constexpr int max_star_radius = 4;

/// arms[axis][m - 1] weighs the two cells m away along that axis.
template <class T>
using Arms = std::array<std::array<T, max_star_radius>, 3>;

/// `term` below is a constant or an array, given with the Scheme.
enum class Form {
  diffusion,  ///< u + (term + the star of `centre` and `arms`)
};

struct Stencil {
  Form form = Form::diffusion;
  int axes = 3;
  int radius = 1;
  double centre = 0;
  Arms<double> arms{};

  /// The cells that one step reads.
  [[nodiscard]] Halo reach() const;

  /// Rounds the arms to `digits` binary digits in such a way that the centre cancels them exactly. Otherwise
  /// every step would scale a uniform field by the same rounding error, and the mean would drift.
  void balance(int digits);
};

}  // namespace halox::kernels
