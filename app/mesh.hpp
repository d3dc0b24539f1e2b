#pragma once

#include "halox/decomposition.hpp"

namespace halox::app {

/// The grid, and where its cells lie in space.
struct Mesh {
  int axes = 3;
  Grid grid;
  std::array<double, 3> spacing{1, 1, 1};
  std::array<double, 3> origin{};
};

}  // namespace halox::app
