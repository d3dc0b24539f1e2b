#include "app/model/system_program.hpp"

#include <fmt/format.h>

#include <cmath>

#include "app/common/limits.hpp"
#include "app/expression/evaluator.hpp"
#include "app/expression/parser.hpp"
#include "app/expression/term_list.hpp"
#include "kernels/stage/formulas/arguments.hpp"

namespace halox::app {
namespace {

using kernels::Instruction;
using CoefficientSet = std::bitset<limits::coefficients>;

class Lowering {
 public:
  /// The `kept` coefficients are read as they are, and never as part of another table.
  Lowering(const Mesh& mesh, CoefficientSet kept) : mesh_(mesh), kept_(kept) { program_.system.axes = mesh.axes; }

  SystemProgram lower(const std::vector<StageSettings>& stages) {
    for (const StageSettings& formulas : stages) {
      stage_ = &program_.system.stages.emplace_back();
      places_.clear();
      for (const auto& [field, formula] : formulas) {
        stage_->assignments.push_back({static_cast<int>(field), lower(formula)});
      }
    }
    return std::move(program_);
  }

  /// Those that have ended up in more than one table as large as a field.
  [[nodiscard]] CoefficientSet repeated() const { return repeated_; }

 private:
  int lower(const Formula& formula) {
    formula_ = &formula;
    const std::vector<Term>& terms = formula.terms;
    coefficients_in_.assign(terms.size(), {});
    for (std::size_t n = 0; n < terms.size(); ++n) {
      for (int m = 0; m < terms[n].operand_count(); ++m) coefficients_in_[n] |= coefficients_in_[terms[n].operands[m]];
      if (terms[n].kind == Term::Kind::coefficient && program_.system.is_full(terms[n].varies_along)) {
        coefficients_in_[n].set(terms[n].number_in_list);
      }
    }
    values_.assign(terms.size(), std::nullopt);
    for (std::size_t n = 0; n < terms.size(); ++n) {
      if (is_for_the_stage(n)) values_[n] = compute(terms[n]);
    }
    return value_of(terms.size() - 1);
  }

  [[nodiscard]] bool is_for_the_stage(std::size_t n) const {
    const Term& term = formula_->terms[n];
    const bool needs_cell_and_step = term.reads_fields || (term.varies_in_time && term.varies_along.any());
    return term.kind == Term::Kind::operation && (needs_cell_and_step || (coefficients_in_[n] & kept_).any());
  }

  int value_of(std::size_t n) {
    if (!values_[n]) values_[n] = read(n);
    return *values_[n];
  }

  int read(std::size_t n) {
    const Term& term = formula_->terms[n];
    if (term.kind == Term::Kind::field) return add({Instruction::Kind::field, term.number_in_list, term.offset});
    if (const std::optional<double> value = constant_at(n)) return constant(*value);
    Formula part{part_of(*formula_, n), formula_->place};
    if (!part.varies_in_space()) return add({Instruction::Kind::uniform, place_in(program_.uniforms, part)});

    const bool is_one_coefficient = term.kind == Term::Kind::coefficient;  // One table then serves all its offsets.
    for (Term& inner : part.terms) inner.offset = is_one_coefficient ? Offset{} : inner.offset;
    const int table = place_in(program_.tables, part);
    if (table == std::ssize(program_.system.tables)) {
      program_.system.tables.push_back(term.varies_along);
      repeated_ |= in_a_table_ & coefficients_in_[n];
      in_a_table_ |= coefficients_in_[n];
    }
    return add({Instruction::Kind::table, table, is_one_coefficient ? term.offset : Offset{}});
  }

  int compute(const Term& term) {
    const Operation& operation = *term.operation;
    if (operation.name == "noise") {
      formula_->place.refuse("in a stage, the seed of noise() must be a constant; use a number");
    }
    if (const std::optional<int> quicker = shortcut(operation, term.operands[0], term.operands[1])) return *quicker;
    Instruction instruction{.kind = Instruction::Kind::function, .operation = operation.function};
    if (!operation.arithmetic.empty()) {
      instruction = {.kind = Instruction::Kind::arithmetic, .operation = operation.arithmetic};
    }
    for (int n = 0; n < term.operand_count(); ++n) instruction.operands.push_back(value_of(term.operands[n]));
    return add(instruction);
  }

  /// Each gives the bits that the host gets for the operation.
  std::optional<int> shortcut(const Operation& operation, std::size_t left, std::size_t right) {
    const std::string_view name = operation.name;
    if (name != "*" && name != "/" && !operation.is_a_power()) return std::nullopt;
    if (name == "*" && constant_at(left) == 1) return value_of(right);
    const double number = constant_at(right).value_or(0);
    if (number == 1) return value_of(left);
    int exponent = 0;
    if (name == "/" && std::frexp(number, &exponent) == 0.5 && std::abs(exponent) < 100) {
      return arithmetic("multiply", {value_of(left), constant(1 / number)});
    }
    const std::optional<int> whole = operation.is_a_power() ? small_whole_exponent(number) : std::nullopt;
    if (!whole) return std::nullopt;
    const int product = power_by_multiplying(value_of(left), std::abs(*whole),
                                             [&](int a, int b) { return arithmetic("multiply", {a, b}); });
    return *whole > 0 ? product : arithmetic("divide", {constant(1), product});
  }

  [[nodiscard]] std::optional<double> constant_at(std::size_t n) const {
    const Term& term = formula_->terms[n];
    if (term.varies_along.any() || term.varies_in_time) return std::nullopt;
    return Evaluator(part_of(*formula_, n), mesh_).at({});
  }

  int constant(double value) {
    const auto [entry, is_new] = constants_.try_emplace(std::bit_cast<std::uint64_t>(value), program_.uniforms.size());
    if (is_new) program_.uniforms.push_back({constant_expression(value), formula_->place});
    return add({Instruction::Kind::uniform, entry->second});
  }

  static int place_in(std::vector<Formula>& formulas, const Formula& formula) {
    auto found = std::ranges::find(formulas, formula.terms, &Formula::terms);
    if (found == formulas.end()) found = formulas.insert(found, formula);
    return static_cast<int>(found - formulas.begin());
  }

  int arithmetic(std::string_view operation, const std::vector<int>& operands) {
    return add({.kind = Instruction::Kind::arithmetic, .operation = operation, .operands = operands});
  }

  int add(const Instruction& instruction) {
    const auto [entry, is_new] = places_.try_emplace(instruction, stage_->instructions.size());
    if (!is_new) return entry->second;
    stage_->instructions.push_back(instruction);
    operations_ += instruction.kind == Instruction::Kind::function ? limits::operations_in_a_function : 1;
    if (operations_ > limits::operations) {
      formula_->place.refuse(fmt::format(
          "here the system passes its limit of {} operations, where a function counts as {}; work out what formulas "
          "of different stages share only once, in a field of its own",
          limits::operations, limits::operations_in_a_function));
    }
    return entry->second;
  }

  const Mesh& mesh_;
  CoefficientSet kept_;
  SystemProgram program_;
  std::map<std::uint64_t, int> constants_;  ///< By their bits.
  CoefficientSet in_a_table_;
  CoefficientSet repeated_;
  Index operations_ = 0;

  kernels::Stage* stage_ = nullptr;
  std::map<Instruction, int> places_;

  // By term of the formula at hand.
  const Formula* formula_ = nullptr;
  std::vector<CoefficientSet> coefficients_in_;  ///< Those that are as large as a field.
  std::vector<std::optional<int>> values_;
};

}  // namespace

Formula with_weights(Formula formula, const kernels::Stencil& laplacian) {
  for (Term& term : formula.terms) {
    if (term.kind != Term::Kind::weight) continue;
    const int distance = term.offset[term.axis];
    term = {.number = distance == 0 ? laplacian.centre : laplacian.arms[term.axis][distance - 1]};
  }
  return formula;
}

SystemProgram program_of(const SystemSettings& settings, const std::vector<kernels::SystemField>& fields,
                         const Mesh& mesh, const kernels::Stencil& laplacian) {
  std::vector<StageSettings> stages = settings.stages;
  for (StageSettings& stage : stages) {
    for (auto& [field, formula] : stage) formula = with_weights(formula, laplacian);
  }
  // Two tables, for 1 - s and 1 + s, would cost more in memory traffic than they save in arithmetic.
  Lowering first(mesh, {});
  SystemProgram program = first.lower(stages);
  if (first.repeated().any()) program = Lowering(mesh, first.repeated()).lower(stages);
  if (std::ssize(program.tables) > kernels::portable::most_tables) {
    settings.place.refuse(
        fmt::format("{} parts of these formulas depend on the cell alone, and the limit is {}; use fewer",
                    program.tables.size(), kernels::portable::most_tables));
  }
  program.system.fields = fields;
  kernels::plan_arrays(program.system);
  return program;
}

}  // namespace halox::app
