// From the stencil of a built-in equation to stages, so that it runs as a user's own system does.
#include "app/expression/evaluator.hpp"
#include "app/expression/parser.hpp"
#include "app/model/system_program.hpp"

namespace halox::app {
namespace {

/// Writes the operations of kernels/stage/cell_formulas.hpp as instructions, in the same order.
class StencilStage {
 public:
  /// Adds the weights that are new to `uniforms`.
  StencilStage(const kernels::Stencil& stencil, int field, std::vector<double>& uniforms)
      : stencil_(stencil), field_(field), uniforms_(uniforms) {}

  kernels::Stage write(int earlier_level) && {
    if (stencil_.form == kernels::Form::weighted_sum) {
      assign(field_, weighted_sum());
    } else if (stencil_.form == kernels::Form::leapfrog) {
      assign(field_, leapfrog(earlier_level));
      assign(earlier_level, u({}));
    } else {
      const int centre = u({});
      const int change =
          stencil_.form == kernels::Form::flux ? fluxes() : add_arms(fused(weight(stencil_.centre), centre, term()));
      assign(field_, arithmetic("add", {centre, change}));
    }
    return std::move(stage_);
  }

 private:
  using Kind = kernels::Instruction::Kind;

  static Offset along(int axis, int distance) {
    Offset offset{};
    offset[axis] = distance;
    return offset;
  }

  int weighted_sum() {
    if (stencil_.points.empty()) u({});
    int sum = term();
    for (const auto& [offset, factor] : stencil_.points) sum = fused(weight(factor), u(offset), sum);
    return sum;
  }

  int leapfrog(int earlier_level) {
    const int star = add_arms(arithmetic("multiply", {weight(stencil_.centre), u({})}));
    const int twice = arithmetic("add", {u({}), u({})});
    return fused(term(), star, arithmetic("subtract", {twice, add({Kind::field, earlier_level})}));
  }

  int add_arms(int sum) {
    for (int axis = 0; axis < stencil_.axes; ++axis) {
      for (int m = 1; m <= stencil_.radius; ++m) {
        sum =
            fused(weight(stencil_.arms[axis][m - 1]), arithmetic("add", {u(along(axis, -m)), u(along(axis, m))}), sum);
      }
    }
    return sum;
  }

  int fluxes() {
    int sum = term();
    for (int axis = 0; axis < stencil_.axes; ++axis) {
      for (const int side : {kernels::low_side, kernels::high_side}) {
        const int face = add({Kind::table, axis + (stencil_.constant_term ? 0 : 1), along(axis, side)});
        sum = fused(face, arithmetic("subtract", {u(along(axis, 2 * side - 1)), u({})}), sum);
      }
    }
    return sum;
  }

  int u(const Offset& offset) { return add({Kind::field, field_, offset}); }
  int term() { return stencil_.constant_term ? weight(*stencil_.constant_term) : add({Kind::table, 0}); }
  int fused(int a, int b, int c) { return arithmetic("fused", {a, b, c}); }

  int weight(double value) {
    const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
    auto found = std::ranges::find(uniforms_, bits(value), bits);
    if (found == uniforms_.end()) found = uniforms_.insert(found, value);
    return add({Kind::uniform, static_cast<int>(found - uniforms_.begin())});
  }

  int arithmetic(std::string_view operation, const std::vector<int>& operands) {
    return add({.kind = Kind::arithmetic, .operation = operation, .operands = operands});
  }

  int add(const kernels::Instruction& instruction) {
    const auto [entry, is_new] = places_.try_emplace(instruction, stage_.instructions.size());
    if (is_new) stage_.instructions.push_back(instruction);
    return entry->second;
  }

  void assign(int field, int value) { stage_.assignments.push_back({field, value}); }

  const kernels::Stencil& stencil_;
  int field_;
  std::vector<double>& uniforms_;
  kernels::Stage stage_{.prebuilt = stencil_, .starts_a_group = true};
  std::map<kernels::Instruction, int> places_;
};

}  // namespace

SystemProgram program_of(const Discretisation& step, const std::vector<kernels::SystemField>& fields,
                         const Mesh& mesh) {
  SystemProgram program{{mesh.axes, fields}};
  kernels::System& system = program.system;
  kernels::Stencil stencil = step.stencil;
  if (step.term.formula.varies_in_space()) {
    program.term = step.term;
  } else {
    stencil.constant_term = step.term.value_for(Evaluator(step.term.formula, mesh).at({}));
  }
  program.has_faces = stencil.form == kernels::Form::flux;
  system.tables.assign((program.term ? 1 : 0) + (program.has_faces ? mesh.axes : 0), Axes((1U << mesh.axes) - 1));

  std::vector<double> weights;
  for (int field = 0; field < std::ssize(fields); ++field) {
    system.stages.push_back(StencilStage(stencil, field, weights).write(static_cast<int>(system.fields.size())));
    if (stencil.has_two_levels()) system.fields.push_back({.is_hidden = true});
  }
  for (const double weight : weights) {
    program.uniforms.push_back({constant_expression(weight), step.term.formula.place});
  }
  kernels::plan_arrays(system);
  return program;
}

}  // namespace halox::app
