// Any explicit equation as plain data: stages of instructions on one cell, and the arrays that they read and write.
#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/grid/boundaries.hpp"
#include "kernels/stage/stencil.hpp"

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
  /// The same arithmetic in a form that halox has kernels for, so that nothing need be compiled. Its kernel takes
  /// the first operand for the field, and the second for the array that gets the result.
  std::optional<Stencil> prebuilt{};
  /// From here on, no stage shares a field with an earlier one. So each group can take a whole round alone.
  bool starts_a_group = false;

  // plan_arrays() works out the rest.
  std::vector<FieldRead> reads{};
  Halo reach{.corners = false};       ///< Of all its reads.
  std::vector<Assignment> outputs{};  ///< To slots. A field that only takes over another's array has none.
  std::vector<int> operands{};        ///< Its kernel's slots: those that it reads, then those that it only writes.
  std::vector<int> moves{};           ///< After the stage, slot n holds the array that was in slot moves[n].
  std::vector<int> completes{};       ///< Fields that are final after it, and so get their sources and checks here.
  bool overwrites_completed = false;  ///< One of `completes` loses its values from before the stage.
  std::vector<int> saves{};           ///< Fields that it overwrites before a later stage's check needs their values.

  [[nodiscard]] int operand_of(int slot) const {
    return static_cast<int>(std::ranges::find(operands, slot) - operands.begin());
  }

  template <class Array>
  void move_arrays(const std::vector<Array>& before, std::vector<Array>& after) const {
    after.resize(before.size());
    for (std::size_t slot = 0; slot < before.size(); ++slot) after[slot] = before[moves.empty() ? slot : moves[slot]];
  }
};

struct SystemField {
  Geometry geometry{};
  bool has_source = false;
  /// It holds another field's earlier level, and has no boundary, source, receiver or check. Such fields come last.
  bool is_hidden = false;

  // plan_arrays() works out the rest.
  bool has_ghosts = false;
  bool has_spare = false;
  bool is_saved = false;  ///< Some stage lists it in `saves`.
  int predecessor = 0;    ///< The slot that holds a step's first values at its end: the copy's, if none keeps them.
};

/// Arrays lie in slots: the fields, then a spare for each, then a copy for checks. Most spares and copies are null.
struct System {
  int axes = 3;
  std::vector<SystemField> fields{};
  std::vector<std::bitset<3>> tables{};  ///< The axes along which each varies.
  std::vector<Stage> stages{};
  bool has_inputs_between_steps = false;  ///< Sources, receivers or new boundary values come between its steps.
  bool has_varying_uniforms = false;

  [[nodiscard]] bool is_prebuilt() const {
    return std::ranges::all_of(stages, [](const Stage& stage) { return stage.prebuilt.has_value(); });
  }
  [[nodiscard]] std::size_t groups() const {
    return std::max<std::size_t>(std::ranges::count(stages, true, &Stage::starts_a_group), 1);
  }
  [[nodiscard]] int slots() const { return 3 * static_cast<int>(fields.size()); }
  [[nodiscard]] int spare_of(int field) const { return static_cast<int>(fields.size()) + field; }
  [[nodiscard]] int copy_of(int field) const { return 2 * static_cast<int>(fields.size()) + field; }
  /// Such a table lies in memory as the fields do.
  [[nodiscard]] bool is_full(std::bitset<3> table) const { return static_cast<int>(table.count()) == axes; }
  /// Whether a slot starts with an array.
  [[nodiscard]] bool has_array(int slot) const;
  /// Whether a step overwrites the values that some field had before it, so that it must be checked as it goes.
  [[nodiscard]] bool loses_predecessors() const;
};

/// Updates in place where no neighbour is read, and turns `last: p` into a change of names. May add an empty stage.
void plan_arrays(System& system);

/// The stages [first, end) of a step.
struct StageRange {
  int first = 0;
  int end = 0;
};

/// The stages from the first of `stages` to the end of its group.
StageRange first_group_of(const System& system, StageRange stages);

/// The ghosts that some steps need.
struct Dependence {
  std::vector<Halo> exchanged;  ///< By field, before the first stage.
  std::vector<Halo> computed;   ///< By each stage, step after step.
  Halo read{.corners = false};  ///< Of any field or table.
};

Dependence dependence_of(const System& system, StageRange stages, int steps);

/// The stages between one exchange and the next. With a deep halo, that is all of them.
std::vector<StageRange> phases_of(const System& system, int depth);

/// A shared library for the CPU. For a GPU, machine code, and PTX for a card that cannot run that.
struct StageCode {
  std::string machine_code;
  std::string ptx{};
};

inline std::string kernel_name(int stage) { return "stage_" + std::to_string(stage); }

}  // namespace halox::kernels
