// From the statements of a kernel to a Program. A call is decoded by decoding the callee in its place.
#include "tests/emulator/ptx/decoder.hpp"

#include "tests/emulator/ptx/flow_graph.hpp"
#include "tests/emulator/ptx/instructions/handlers.hpp"
#include "tests/emulator/ptx/symbols.hpp"
#include "tests/emulator/stop.hpp"

namespace emulator::ptx {
namespace {

constexpr int deepest_call = 64;

class FunctionDecoder {
 public:
  FunctionDecoder(Module& module, Symbols& symbols, Program& program, Tokens function, int depth)
      : module_(module), symbols_(symbols), program_(program), cursor_(function, program.name), depth_(depth) {}

  void decode_as_kernel() {
    symbols_.open_scope();
    cursor_.expect(".entry");
    cursor_.take();
    for (const Declaration& parameter : take_parameters()) symbols_.declare(Space::parameter, parameter);
    take_launch_bounds();
    take_body();
  }

 private:
  /// The callee reads and writes the caller's `arguments`, of which the results come first.
  void decode_as_callee(const std::vector<Variable>& arguments) {
    symbols_.open_scope();
    cursor_.expect(".func");
    std::vector<Declaration> parameters = take_parameters();
    cursor_.take();
    for (const Declaration& parameter : take_parameters()) parameters.push_back(parameter);
    cursor_.take(".noreturn");
    if (parameters.size() != arguments.size()) cursor_.refuse();
    for (std::size_t n = 0; n < arguments.size(); ++n) symbols_.alias(parameters[n].name, arguments[n]);
    take_body();
  }

  std::vector<Declaration> take_parameters() {
    std::vector<Declaration> parameters;
    if (!cursor_.take("(")) return parameters;
    for (; cursor_.take(".param"); cursor_.take(",")) parameters.push_back(take_declaration(cursor_));
    cursor_.expect(")");
    return parameters;
  }

  void take_launch_bounds() {
    while (cursor_.peek() != "{") {
      cursor_.begin_statement();
      if (cursor_.take(".maxntid")) {
        program_.most_threads = cursor_.take_number();
        while (cursor_.take(",")) program_.most_threads *= cursor_.take_number();
      } else if (cursor_.take(".minnctapersm") || cursor_.take(".maxnreg")) {  // These only steer ptxas.
        cursor_.take_number();
      } else {
        cursor_.refuse();
      }
    }
  }

  /// Closes the scope of the parameters.
  void take_body() {
    while (!cursor_.at_end()) {
      cursor_.begin_statement();
      if (cursor_.take("{")) {
        symbols_.open_scope();
      } else if (cursor_.take("}")) {
        symbols_.close_scope();
      } else if (cursor_.peek(1) == ":") {
        if (!labels_.emplace(cursor_.take(), next_place()).second) cursor_.refuse("a label is used twice");
        cursor_.expect(":");
      } else {
        take_statement();
        cursor_.expect(";");
      }
    }
    symbols_.close_scope();
    // nvcc leaves out the `ret` of a path that it takes for unreachable.
    program_.code.push_back({.run = trap, .flow = Flow::exit, .text = "the end of a function, without ret"});
    labels_[return_label] = next_place();
    for (const auto& [place, label] : branches_) {
      if (!labels_.contains(label)) stop("no such label: " + program_.code[place].text);
      program_.code[place].target = labels_.at(label);
    }
  }

  void take_statement() {
    if (cursor_.take(".reg")) {
      take_registers();
    } else if (cursor_.take(".local")) {
      symbols_.declare(Space::local, take_declaration(cursor_));
    } else if (cursor_.take(".param")) {
      symbols_.declare(Space::argument, take_declaration(cursor_));
    } else if (cursor_.take(".shared")) {
      symbols_.declare(Space::shared, take_declaration(cursor_));
    } else if (cursor_.take(".pragma")) {
      cursor_.take();
    } else if (cursor_.take("call") || cursor_.take("call.uni")) {
      take_call();
    } else {
      take_instruction();
    }
  }

  void take_registers() {
    const std::string_view type = cursor_.take();
    if (type == ".b128" || type.starts_with(".v")) cursor_.refuse();
    do {
      const std::string_view name = cursor_.take();
      if (cursor_.take("<")) {
        symbols_.declare_registers(name, static_cast<int>(cursor_.take_number()));
        cursor_.expect(">");
      } else {
        symbols_.declare_register(name);
      }
    } while (cursor_.take(","));
  }

  void take_call() {
    std::vector<Variable> arguments;
    const auto take_arguments = [&] {
      for (const bool listed = cursor_.take("("); listed && !cursor_.take(")"); cursor_.take(",")) {
        const std::optional<Variable> variable = symbols_.find_variable(cursor_.take());
        if (!variable) cursor_.refuse();
        arguments.push_back(*variable);
      }
    };
    take_arguments();
    cursor_.take(",");
    const Tokens callee = module_.function(cursor_.take());
    cursor_.take(",");
    take_arguments();
    if (callee.empty()) cursor_.refuse("not implemented, as the module does not define the function");
    if (depth_ == deepest_call) cursor_.refuse("recursion is not implemented");
    FunctionDecoder(module_, symbols_, program_, callee, depth_ + 1).decode_as_callee(arguments);
  }

  void take_instruction() {
    Instruction instruction{.text = cursor_.statement()};
    if (cursor_.take("@")) {
      instruction.guard = cursor_.take("!") ? Instruction::Guard::if_clear : Instruction::Guard::if_set;
      instruction.predicate = take_operand();
    }
    const std::string_view opcode = cursor_.take();
    if (opcode == "bra" || opcode == "bra.uni" || (opcode == "ret" && depth_ > 0)) {
      instruction.flow = Flow::branch;
      branches_.emplace_back(next_place(), opcode == "ret" ? return_label : cursor_.take());
    } else if (opcode == "ret" || opcode == "exit") {
      instruction.flow = Flow::exit;
    } else if (opcode == "bar.sync" || opcode == "barrier.sync") {
      instruction.flow = Flow::block_barrier;
      cursor_.expect("0");
    } else if (opcode == "nanosleep.u32") {
      instruction.flow = Flow::sleep;
      take_operand();
    } else {
      take_operands(instruction);
      const std::string reason = choose_handler(opcode, instruction, program_);
      if (!reason.empty()) cursor_.refuse(reason);
      if (depth_ > 0 && instruction.space == Space::parameter) instruction.space = Space::argument;
      for (const Operand written : instruction.out) {
        if (written < carry) cursor_.refuse("it writes to what is no register");
      }
    }
    program_.code.push_back(std::move(instruction));
  }

  /// The first operand is written, unless it is an address. Vectors are flattened.
  void take_operands(Instruction& instruction) {
    for (auto* list = &instruction.out; cursor_.peek() != ";"; list = &instruction.in, cursor_.take(",")) {
      if (cursor_.take("[")) {
        if (const std::optional<Variable> named = symbols_.find_variable(cursor_.peek())) {
          instruction.space = named->space;
        }
        instruction.in.push_back(take_operand());
        u64& offset = instruction.in.size() == 1 ? instruction.offset : instruction.second_offset;
        if (cursor_.take("+")) offset = cursor_.take_number();
        cursor_.expect("]");
      } else if (cursor_.take("{")) {
        for (; !cursor_.take("}"); cursor_.take(",")) list->push_back(take_operand());
      } else {
        list->push_back(take_operand());
        if (cursor_.take("|")) list->push_back(take_operand());
      }
    }
  }

  Operand take_operand() {
    if (cursor_.at_number()) return symbols_.constant(cursor_.take_number());
    const std::string_view name = cursor_.take();
    if (name == "WARP_SZ") return symbols_.constant(warp_size);
    if (const std::optional<Operand> found = symbols_.find_register(name)) return *found;
    if (const std::optional<Variable> found = symbols_.find_variable(name)) return found->address;
    cursor_.refuse();
  }

  [[nodiscard]] u32 next_place() const { return static_cast<u32>(program_.code.size()); }

  static constexpr std::string_view return_label = "(return)";

  Module& module_;
  Symbols& symbols_;
  Program& program_;
  Cursor cursor_;
  int depth_;
  std::map<std::string_view, u32> labels_;
  std::vector<std::pair<u32, std::string_view>> branches_;
};

}  // namespace

Program decode_kernel(Module& module, const std::string& name) {
  const Tokens tokens = module.function(name);
  if (tokens.empty()) stop("the PTX has no kernel " + name);
  Program program{name};
  Symbols symbols(module, program);
  FunctionDecoder(module, symbols, program, tokens, 0).decode_as_kernel();
  symbols.place_dynamic_shared_memory();
  rank_instructions(program.code);
  allocate_registers(program);
  return program;
}

}  // namespace emulator::ptx
