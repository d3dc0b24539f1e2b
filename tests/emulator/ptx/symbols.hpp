// What the names in a kernel stand for, and where its registers, constants and variables are put.
#pragma once

#include <deque>

#include "tests/emulator/ptx/module.hpp"

namespace emulator::ptx {

struct Variable {
  Space space = Space::global;
  Operand address = 0;  ///< A constant.
};

/// Adds to a program as names are declared and used. One serves the kernel and all that is inlined into it.
class Symbols {
 public:
  Symbols(Module& module, Program& program) : module_(module), program_(program) {}

  void open_scope() { scopes_.push_front({.frame_top = scopes_.empty() ? 0 : scopes_.front().frame_top}); }
  void close_scope() { scopes_.pop_front(); }

  void declare_register(std::string_view name);
  /// `prefix`0, `prefix`1 and so on.
  void declare_registers(std::string_view prefix, int count);
  void declare(Space space, const Declaration& declaration);
  void alias(std::string_view name, const Variable& variable) { scopes_.front().variables[name] = variable; }

  Operand constant(u64 value);
  [[nodiscard]] std::optional<Operand> find_register(std::string_view name) const;
  std::optional<Variable> find_variable(std::string_view name);

  /// Once all static shared memory is known.
  void place_dynamic_shared_memory();

 private:
  struct Family {
    Operand first;
    int count;
  };
  struct Scope {
    std::map<std::string_view, Operand> registers{};
    std::map<std::string_view, Family> families{};
    std::map<std::string_view, Variable> variables{};
    u64 frame_top = 0;
  };

  Variable shared(const Declaration& declaration);

  Module& module_;
  Program& program_;
  std::deque<Scope> scopes_;  // The innermost first.
  std::map<u64, Operand> constants_;
  std::map<std::string_view, Variable> shared_;  // A function that is inlined twice has its shared memory once.
  std::optional<Operand> dynamic_shared_;
};

}  // namespace emulator::ptx
