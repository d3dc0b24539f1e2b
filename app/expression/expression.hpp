// A formula as a tree. Nothing in it is folded or reordered, so its value is that of the arithmetic as written.
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "app/expression/operations.hpp"

namespace halox::app {

using Axes = std::bitset<3>;

struct Term {
  enum class Kind { number, time, cells, index, position, cell_number, operation };

  Kind kind = Kind::number;
  double number = 0;
  int axis = 0;  ///< Of cells (nx), index (i) and position (x).
  const Operation* operation = nullptr;
  std::array<std::size_t, 3> operands{};  ///< Places in the list of terms.
  Axes varies_along{};
};

struct Expression {
  std::vector<Term> terms{Term{}};  ///< Each after its operands, so the last is the root.
  /// Without spaces, with numbers in one spelling, and with parameters replaced by their values. Stored files have it.
  std::string canonical = "0";

  [[nodiscard]] bool varies_along(int axis) const { return terms.back().varies_along[axis]; }
  [[nodiscard]] bool varies_in_space() const { return terms.back().varies_along.any(); }
};

}  // namespace halox::app
