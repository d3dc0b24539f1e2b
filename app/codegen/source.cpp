#include "app/codegen/source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "formula_headers.hpp"
#include "kernels/stage/axis_order.hpp"
#include "kernels/stage/fusion.hpp"

namespace halox::app {
namespace {

using kernels::Instruction;
using Kind = Instruction::Kind;

// In instructions.
constexpr Index light_stage = 24;    // Several planes at once still fit in the registers.
constexpr Index light_system = 100;  // The copies that they need still compile quickly.
constexpr Index heavy_stage = 200;   // A second copy would save too little to repay its compiling.
constexpr int longest_chain = 4;     // In a heavy stage. GCC's time grows with the square of a chain's length.

class StageWriter {
 public:
  StageWriter(const kernels::System& system, int number, BackendKind backend)
      : system_(system), stage_(system.stages[number]), number_(number), on_gpu_(backend == BackendKind::cuda) {}

  std::string kernel() {
    write_instructions();
    std::vector<std::string> outputs;
    for (const auto& [slot, value] : stage_.outputs) {
      in_loops_ += fmt::format("    results[{}] = v{};\n", outputs.size(), value);
      outputs.push_back(array_in(slot));
      farthest_.try_emplace(outputs.back());
    }
    std::vector<std::string> inputs;
    for (const auto& [array, offset] : farthest_) inputs.push_back(array + shift({0, offset[1], offset[2]}));
    return fmt::format(R"(
HALOX_KERNEL {}(HALOX_ARGUMENT(StageArguments<T>) given, HALOX_ARGUMENT(Cells) cells) {{
  const long row = given.row_pitch, plane = given.plane_pitch;
{}  T* const outputs[] = {{{}}};
  const T* const inputs[] = {{{}}};
  sweep<{}, {}>(cells, row, plane, outputs, inputs, [&](long x, long y, long z, long here, V* results) HALOX_INLINE {{
{}  }});
}}
)",
                       kernels::kernel_name(number_), before_loops_, fmt::join(outputs, ", "), fmt::join(inputs, ", "),
                       planes(), is_heavy(), in_loops_);
  }

  /// Its fields are numbered in the order of their assignments.
  std::string fused_kernel() {
    is_fused_ = true;
    write_instructions();
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const auto& [field, value] : stage_.assignments) {
      in_loops_ += fmt::format("    results[{}] = v{};\n", outputs.size(), value);
      const bool is_read = std::ranges::count(stage_.operands, field) > 0;  // If not, any array will do.
      inputs.push_back(array_in(is_read ? field : stage_.operands.front()));
      outputs.push_back(array_in(system_.spare_of(field)));
    }
    return fmt::format(R"(
extern "C" __global__ void __launch_bounds__(256, 1)
{}(HALOX_ARGUMENT(StageArguments<T>) given, HALOX_ARGUMENT(FusedLaunch<T>) launch) {{
  const long row = given.row_pitch, plane = given.plane_pitch;
{}  const T* const inputs[] = {{{}}};
  T* const outputs[] = {{{}}};
  FusedMarch<{}, {}, {}, T>(launch, row, plane, inputs, outputs)
      .run([&](const auto& star, long x, long y, long z, long here, int step, V* results) {{
{}  }});
}}
)",
                       kernels::fused_kernel_name(number_), before_loops_, fmt::join(inputs, ", "),
                       fmt::join(outputs, ", "), system_.axes, outputs.size(), kernels::steps_in_a_gpu_pass(system_),
                       in_loops_);
  }

 private:
  void write_instructions() {
    std::vector<int> chains(stage_.instructions.size());
    for (std::size_t n = 0; n < stage_.instructions.size(); ++n) {
      const Instruction& instruction = stage_.instructions[n];
      for (const int operand : instruction.operands) chains[n] = std::max(chains[n], chains[operand] + 1);
      std::string value = value_of(instruction);
      if (chains[n] == longest_chain && is_heavy() && !on_gpu_) {
        value = "opaque(" + value + ")";
        chains[n] = 0;
      }
      const std::string line = fmt::format("const V v{} = {};\n", n, value);
      const bool is_invariant = instruction.kind == Kind::uniform && !uniforms_may_change();
      is_invariant ? before_loops_ += "  " + line : in_loops_ += "    " + line;
    }
  }

  [[nodiscard]] bool uniforms_may_change() const { return is_fused_ && system_.has_varying_uniforms; }
  [[nodiscard]] bool is_heavy() const { return std::ssize(stage_.instructions) > heavy_stage; }

  [[nodiscard]] int planes() const {
    Index all = 0;
    for (const kernels::Stage& stage : system_.stages) all += std::ssize(stage.instructions);
    if (system_.axes == 1 || std::ssize(stage_.instructions) > light_stage || all > light_system) return 1;
    return on_gpu_ ? 4 : 2;
  }

  std::string value_of(const Instruction& instruction) {
    const auto& [kind, source, offset, operation, operands] = instruction;
    if (kind == Kind::uniform) {
      return fmt::format("broadcast(given.uniforms + {}{})", source,
                         uniforms_may_change() ? " + step * launch.uniforms_stride" : "");
    }
    if (kind == Kind::arithmetic) return fmt::format("{}(v{})", operation, fmt::join(operands, ", v"));
    if (kind == Kind::function) return fmt::format("in_double<{}>(v{})", operation, fmt::join(operands, ", v"));
    if (kind == Kind::field && is_fused_) {
      const auto field = std::ranges::find(stage_.assignments, source, &kernels::Assignment::target);
      return fmt::format("star.template at<{}, {}>()", field - stage_.assignments.begin(), fmt::join(offset, ", "));
    }
    if (kind == Kind::field) {
      const bool is_output = std::ranges::count(stage_.outputs, source, &kernels::Assignment::target) > 0;
      return from_array(is_output ? "load_own" : "load", array_in(source), offset);
    }
    const std::string table =
        declared(fmt::format("table{}", source), "const Table<T>", fmt::format("given.tables[{}]", source));
    if (system_.is_full(system_.tables[source])) return from_array("load", table + ".data", offset);
    const std::string row =
        fmt::format("{0}.data + (y + {1}) * {0}.row_pitch + (z + {2}) * {0}.plane_pitch", table, offset[1], offset[2]);
    return system_.tables[source][0] ? fmt::format("load({} + x + {})", row, offset[0])
                                     : fmt::format("broadcast({})", row);
  }

  std::string from_array(std::string_view load, const std::string& array, const std::array<int, 3>& offset) {
    std::array<int, 3>& farthest = farthest_.try_emplace(array, offset).first->second;
    if (std::pair(offset[2], offset[1]) > std::pair(farthest[2], farthest[1])) farthest = offset;
    return fmt::format("{}({} + (here{}))", load, array, shift(offset));
  }

  static std::string shift(const std::array<int, 3>& offset) {
    std::string text;
    for (const auto& [by, pitch] : {std::pair{offset[2], " * plane"}, {offset[1], " * row"}, {offset[0], ""}}) {
      if (by != 0) text += fmt::format(" {} {}{}", by < 0 ? '-' : '+', std::abs(by), pitch);
    }
    return text;
  }

  std::string array_in(int slot) {
    return declared(fmt::format("array{}", slot), "T* const", fmt::format("given.arrays[{}]", stage_.operand_of(slot)));
  }

  std::string declared(const std::string& name, std::string_view type, const std::string& value) {
    if (names_.insert(name).second) before_loops_ += fmt::format("  {} {} = {};\n", type, name, value);
    return name;
  }

  const kernels::System& system_;
  const kernels::Stage& stage_;
  int number_;
  bool on_gpu_;
  bool is_fused_ = false;
  std::string before_loops_;
  std::string in_loops_;
  std::set<std::string> names_;
  std::map<std::string, std::array<int, 3>> farthest_;  ///< By array: the offset that is the first to reach a row.
};

}  // namespace

std::string source_of(const kernels::System& system, Precision precision, BackendKind backend) {
  const kernels::System swept = kernels::in_sweep_order(system);
  const bool fuses = backend == BackendKind::cuda && kernels::steps_in_a_gpu_pass(system) > 1;
  std::string source =
      fmt::format("{}{}{}\nnamespace halox::kernels::portable {{\n\nusing T = {};\nusing V = ValueOf<T>;\n",
                  formula_headers::common, backend == BackendKind::cuda ? formula_headers::gpu : formula_headers::cpu,
                  fuses ? formula_headers::fused : "", precision == Precision::single ? "float" : "double");
  for (int number = 0; number < std::ssize(swept.stages); ++number) {
    if (!swept.stages[number].outputs.empty()) source += StageWriter(swept, number, backend).kernel();
    if (fuses) source += StageWriter(swept, number, backend).fused_kernel();
  }
  return source + "\n}\n";
}

}  // namespace halox::app
