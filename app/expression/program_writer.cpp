#include "app/expression/program_writer.hpp"

#include "app/expression/evaluator.hpp"
#include "app/expression/term_list.hpp"

namespace halox::app {
namespace {

#define HALOX_NAME(function) #function,
/// Of the opcodes that have operands, in their order.
constexpr auto opcode_names =
    std::to_array<std::string_view>({HALOX_OPERATIONS(HALOX_NAME, HALOX_NAME) "fused", "noise", "harmonic_mean"});
#undef HALOX_NAME

using kernels::CellProgram;
using kernels::Opcode;

constexpr std::uint8_t every_axis = 0b111;

std::array<std::int8_t, 3> narrowed(const Offset& offset) {
  return {static_cast<std::int8_t>(offset[0]), static_cast<std::int8_t>(offset[1]),
          static_cast<std::int8_t>(offset[2])};
}

}  // namespace

int ProgramWriter::add(Value value) {
  values_.push_back(std::move(value));
  return static_cast<int>(values_.size()) - 1;
}

int ProgramWriter::number(double value) { return add({{.number = value}}); }

int ProgramWriter::operation(Opcode opcode, std::vector<int> operands) { return add({{opcode}, std::move(operands)}); }

int ProgramWriter::read(const Field& array, const Offset& offset, bool stays_inside) {
  auto known = std::ranges::find(arrays_, array.data, &Field::data);
  if (known == arrays_.end()) known = arrays_.insert(known, array);
  return add({{.opcode = Opcode::array,
               .source = static_cast<std::uint8_t>(known - arrays_.begin()),
               .clamped_axes = stays_inside ? every_axis : std::uint8_t{0},
               .operands = narrowed(offset)}});
}

int ProgramWriter::formula(const Expression& expression, const Context& context) {
  const std::vector<Term>& terms = expression.terms;
  const auto is_constant = [](const Term& term) { return term.varies_along.none() && !term.reads_fields; };
  if (std::ranges::any_of(terms, [](const Term& term) { return term.data != nullptr; }) ||
      std::ranges::count_if(terms, std::not_fn(is_constant)) > CellProgram::most_instructions) {
    is_possible_ = false;
    return number(0);
  }
  const auto constant_at = [&](std::size_t n) { return Evaluator(part_of(expression, n), mesh_, context.time).at({}); };
  std::vector<int> values(terms.size());
  const auto value_of = [&](std::size_t n) { return is_constant(terms[n]) ? number(constant_at(n)) : values[n]; };

  for (std::size_t n = 0; n < terms.size(); ++n) {
    const Term& term = terms[n];
    if (is_constant(term)) continue;
    std::vector<int> operands;
    for (int m = 0; m < term.operand_count(); ++m) operands.push_back(value_of(term.operands[m]));
    if (term.kind != Term::Kind::operation) {
      values[n] = operands.empty() ? leaf(term, context) : operands.front();
      continue;
    }
    const std::size_t second = term.operands[1];
    const bool has_one_exponent =
        term.operation->is_a_power() && is_constant(terms[second]) && !terms[second].varies_in_time;
    values[n] =
        compute(*term.operation, operands, has_one_exponent ? small_whole_exponent(constant_at(second)) : std::nullopt);
  }
  const int root = value_of(terms.size() - 1);
  return root + 1 == std::ssize(values_) ? root : operation(Opcode::copy, {root});
}

int ProgramWriter::compute(const Operation& operation, const std::vector<int>& operands,
                           std::optional<int> whole_exponent) {
  if (whole_exponent) {
    const int product = power_by_multiplying(operands[0], std::abs(*whole_exponent),
                                             [&](int a, int b) { return this->operation(Opcode::multiply, {a, b}); });
    return *whole_exponent > 0 ? product : this->operation(Opcode::divide, {number(1), product});
  }
  const std::string_view name = operation.arithmetic.empty() ? operation.function : operation.arithmetic;
  const auto code = std::ranges::find(opcode_names, name) - opcode_names.begin();
  return this->operation(static_cast<Opcode>(code), operands);
}

int ProgramWriter::leaf(const Term& term, const Context& context) {
  if (term.kind == Term::Kind::field) return read(context.fields[term.number_in_list], term.offset);
  const auto [boundary_axis, side] = context.boundary.value_or(std::pair(-1, 0));
  kernels::CellInstruction place{.opcode = Opcode::cell_number, .source = static_cast<std::uint8_t>(term.axis)};
  if (term.is_in_a_coefficient) {
    place.clamped_axes = every_axis;
    place.operands = narrowed(term.offset);
  } else if (context.boundary) {
    place.clamped_axes = 1U << static_cast<unsigned>(boundary_axis);
  }
  if (term.kind == Term::Kind::cell_number) return add({place});

  place.opcode = Opcode::index;
  const bool is_on_the_boundary = term.axis == boundary_axis && !term.is_in_a_coefficient;
  const int index =
      is_on_the_boundary ? number(static_cast<double>(side * mesh_.grid.cells[term.axis]) - 0.5) : add({place});
  if (term.kind == Term::Kind::index) return index;
  const int centre = operation(Opcode::add, {index, number(0.5)});
  const int distance = operation(Opcode::multiply, {centre, number(mesh_.spacing[term.axis])});
  return operation(Opcode::add, {number(mesh_.origin[term.axis]), distance});
}

std::optional<CellProgram> ProgramWriter::program() const {
  if (!is_possible_ || std::ssize(values_) > CellProgram::most_instructions ||
      std::ssize(arrays_) > CellProgram::most_arrays) {
    return std::nullopt;
  }
  CellProgram program{mesh_.grid.cells, mesh_.grid.periodic, static_cast<int>(values_.size())};
  std::ranges::transform(arrays_, program.arrays.begin(), CellProgram::array_of);

  std::vector<int> last_use(values_.size());
  for (int n = 0; n < program.length; ++n) {
    for (const int operand : values_[n].operands) last_use[operand] = n;
  }
  std::vector<int> needed_until;  // By slot.
  for (int n = 0; n < program.length; ++n) {
    kernels::CellInstruction& instruction = program.instructions[n] = values_[n].instruction;
    std::ranges::transform(values_[n].operands, instruction.operands.begin(),
                           [&](int operand) { return static_cast<std::int8_t>(program.instructions[operand].result); });
    const Opcode opcode = instruction.opcode;
    program.varies_along_z |= opcode == Opcode::array || opcode == Opcode::cell_number ||
                              (opcode == Opcode::index && instruction.source == 2);
    auto slot = std::ranges::find_if(needed_until, [&](int last) { return last <= n; });
    if (slot == needed_until.end()) slot = needed_until.emplace(slot);
    *slot = last_use[n];
    instruction.result = static_cast<std::uint8_t>(slot - needed_until.begin());
  }
  program.slots = static_cast<int>(needed_until.size());
  return program.slots <= CellProgram::most_slots ? std::optional(program) : std::nullopt;
}

}  // namespace halox::app
