// The PTX of one source file: its functions and its variables, by name.
#pragma once

#include <map>
#include <optional>

#include "tests/emulator/ptx/program.hpp"
#include "tests/emulator/ptx/tokens.hpp"

namespace emulator::ptx {

class Module {
 public:
  /// `text` must outlive the module.
  explicit Module(std::string_view text);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() = default;

  /// Decodes it on the first call, and stops the run if any of it is not implemented.
  const Program& kernel(const std::string& name);

  /// From ".entry" or ".func" to the closing brace. Empty if the module does not define it.
  [[nodiscard]] Tokens function(std::string_view name) const;
  [[nodiscard]] std::optional<Declaration> shared_variable(std::string_view name) const;
  /// A variable in global or constant memory. It gets its first value on the first call.
  std::optional<Region> variable(std::string_view name);

 private:
  void index_function(Cursor& cursor);
  void index_variable(Cursor& cursor);

  std::vector<std::string_view> tokens_;
  std::map<std::string_view, Tokens> functions_;
  std::map<std::string_view, Tokens> variables_;
  std::map<std::string_view, std::vector<Row>> storage_;  // Rows, for their alignment.
  std::map<std::string, Program> kernels_;
};

}  // namespace emulator::ptx
