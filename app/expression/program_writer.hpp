// Writes formulas as a program for a GPU, with the same operations as the host's evaluator, and so the same bits.
#pragma once

#include <optional>

#include "app/common/mesh.hpp"
#include "app/expression/expression.hpp"
#include "kernels/sample/cell_program.hpp"

namespace halox::app {

/// Each call adds a value and returns its number. The program gives the last.
class ProgramWriter {
 public:
  struct Context {
    double time = 0;
    std::span<const Field> fields{};  ///< Those that the formula may read.
    /// For ghosts beyond this axis and side, the formula is evaluated on the boundary.
    std::optional<std::pair<int, int>> boundary{};
  };

  /// The mesh must outlive it.
  explicit ProgramWriter(const Mesh& mesh) : mesh_(mesh) {}

  int formula(const Expression& expression, const Context& context);
  int number(double value);
  /// With `stays_inside`, a cell beyond a boundary stands for the nearest one.
  int read(const Field& array, const Offset& offset = {}, bool stays_inside = false);
  int operation(kernels::Opcode opcode, std::vector<int> operands);

  /// None where a formula reads a dataset, which lies on the host, or where the program is too long.
  [[nodiscard]] std::optional<kernels::CellProgram> program() const;

 private:
  struct Value {
    kernels::CellInstruction instruction;
    std::vector<int> operands{};
  };

  int add(Value value);
  int leaf(const Term& term, const Context& context);
  int compute(const Operation& operation, const std::vector<int>& operands, std::optional<int> whole_exponent);

  const Mesh& mesh_;
  std::vector<Value> values_;
  std::vector<Field> arrays_;
  bool is_possible_ = true;
};

}  // namespace halox::app
