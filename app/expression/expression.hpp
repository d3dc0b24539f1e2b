// A formula as a tree. Nothing in it is folded or reordered, so its value is that of the arithmetic as written.
#pragma once

#include <bitset>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "app/expression/operations.hpp"
#include "halox/view.hpp"

namespace halox::app {

using Axes = std::bitset<3>;
using Offset = std::array<int, 3>;

/// Values that a formula reads rather than computes: a dataset's, or a field's.
struct GridData {
  /// Fills a dense array of any cells, ghosts too. Until it is set, all values are 1.
  std::function<void(const View<double>&)> read{};
  bool is_split = false;  ///< Each rank can read only the cells in and around its block.
};

struct Term {
  enum class Kind {
    number,
    time,
    time_step,
    cells,
    spacing,
    index,
    position,
    cell_number,
    weight,       ///< Of laplacian(), for the cell at `offset`. It is replaced by a number once the grid is known.
    dataset,      ///< In `data`.
    field,        ///< In `data` too, where the host evaluates it.
    coefficient,  ///< Its one operand is its formula, written out.
    operation,
  };

  Kind kind = Kind::number;
  double number = 0;
  int axis = 0;            ///< Of cells (nx), spacing (dx), index (i), position (x) and weight.
  int number_in_list = 0;  ///< Of a field or a coefficient.
  Offset offset{};
  bool is_in_a_coefficient = false;  ///< Beyond a boundary, it has the value of the nearest cell.
  std::shared_ptr<const GridData> data{};
  const Operation* operation = nullptr;
  std::array<std::size_t, 3> operands{};  ///< Places in the list of terms.

  // These count its operands too.
  Axes varies_along{};
  bool varies_in_time = false;
  bool reads_fields = false;

  [[nodiscard]] int operand_count() const {
    return kind == Kind::operation ? operation->operands : static_cast<int>(kind == Kind::coefficient);
  }
  [[nodiscard]] Index3 shift() const { return {offset[0], offset[1], offset[2]}; }

  friend bool operator==(const Term&, const Term&) = default;
};

struct Expression {
  std::vector<Term> terms{Term{}};  ///< Each after its operands, so the last is the root.
  /// Without spaces, with numbers in one spelling, and with parameters replaced by their values. Stored files have it.
  std::string canonical = "0";

  [[nodiscard]] bool varies_along(int axis) const { return terms.back().varies_along[axis]; }
  [[nodiscard]] bool varies_in_space() const { return terms.back().varies_along.any(); }
  [[nodiscard]] bool varies_in_time() const { return terms.back().varies_in_time; }
};

}  // namespace halox::app
