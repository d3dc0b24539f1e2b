// A coupled system as plain data: stages of instructions on one cell, and the arrays that they read and write.
#pragma once

#include <bitset>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/stencil/boundaries.hpp"

namespace halox::kernels {

struct Instruction {
  enum class Kind {
    uniform,     ///< A value that is the same in all cells.
    table,       ///< One that depends on the cell alone.
    field,       ///< As it was before the stage.
    arithmetic,  ///< A template of formulas/arithmetic.hpp, or `fused`.
    function,    ///< Any other function in formulas/, which works in double.
  };

  Kind kind = Kind::uniform;
  int source = 0;  ///< The number of the uniform, table or field.
  std::array<int, 3> offset{};
  std::string_view operation{};
  std::vector<int> operands{};  ///< Earlier instructions.

  friend auto operator<=>(const Instruction&, const Instruction&) = default;
};

struct Assignment {
  int target = 0;
  int value = 0;  ///< An instruction.
};

struct FieldRead {
  int field = 0;
  Halo reach{.corners = false};  ///< With the mirrors of the boundary ghosts among those cells.

  [[nodiscard]] bool has_ghosts() const { return reach.low != Index3{} || reach.high != Index3{}; }
};

struct Stage {
  std::vector<Instruction> instructions{};
  std::vector<Assignment> assignments{};  ///< To fields.

  // plan_arrays() works out the rest.
  std::vector<FieldRead> reads{};
  Halo reach{.corners = false};       ///< Of all those.
  std::vector<Assignment> outputs{};  ///< To slots. A field that only takes over another's array has none.
  std::vector<int> moves{};           ///< After the stage, slot n holds the array that was in slot moves[n].
  std::vector<int> settles{};         ///< Fields whose step ends here, with their sources, receivers and checks.
  std::vector<int> saves{};           ///< Fields that settle later, and whose values a check needs are lost here.

  /// From the slots before the stage to those after it.
  template <class Array>
  void move_arrays(std::vector<Array>& slots) const {
    if (moves.empty()) return;
    const std::vector<Array> before = slots;
    for (std::size_t slot = 0; slot < moves.size(); ++slot) slots[slot] = before[moves[slot]];
  }
};

struct SystemField {
  Geometry geometry{};
  bool has_source = false;

  // plan_arrays() works out the rest.
  bool has_ghosts = false;
  bool has_spare = false;
  bool is_saved = false;  ///< By some stage.
  int predecessor = 0;    ///< The slot that holds a step's first values at its end: the copy's, if none keeps them.
};

/// Arrays lie in slots: first the fields, then a spare for each, then a copy for checks. Most spares and copies are
/// null.
struct System {
  int axes = 3;
  std::vector<SystemField> fields{};
  std::vector<std::bitset<3>> tables{};  ///< The axes along which each varies.
  std::vector<Stage> stages{};

  [[nodiscard]] int slots() const { return 3 * static_cast<int>(fields.size()); }
  [[nodiscard]] int spare_of(int field) const { return static_cast<int>(fields.size()) + field; }
  [[nodiscard]] int copy_of(int field) const { return 2 * static_cast<int>(fields.size()) + field; }
  /// Such a table lies in memory as the fields do.
  [[nodiscard]] bool is_full(std::bitset<3> table) const { return static_cast<int>(table.count()) == axes; }
  /// Whether a slot starts with an array. A GPU checks after the step, and the CPU within it.
  [[nodiscard]] bool has_array(int slot, bool on_gpu) const;
};

/// Updates in place where no neighbour is read, and turns `last: p` into a change of names. May add an empty stage.
void plan_arrays(System& system);

/// The stages [first, end) of a step.
struct StageRange {
  int first = 0;
  int end = 0;
};

/// The ghosts that some steps need.
struct Dependence {
  std::vector<Halo> exchanged;  ///< By field, before the first stage.
  std::vector<Halo> computed;   ///< By each stage, step after step.
  Halo read{.corners = false};  ///< Of any field or table.
};

Dependence dependence_of(const System& system, StageRange stages, int steps);

/// The stages between one exchange and the next. With a deep halo, that is all of them.
std::vector<StageRange> phases_of(const System& system, int depth);

}  // namespace halox::kernels
