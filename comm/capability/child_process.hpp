// Runs a program that may crash, hang or print without end, and cleans up after it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace halox::detail {

/// Lines that start with this are the child's messages to its parent; all else is the MPI library's noise.
constexpr std::string_view message_mark = "halox-trial: ";

struct ChildLimits {
  double first_message = 30;  ///< Seconds; starting MPI and CUDA can be slow.
  double next_message = 5;
};

struct ChildResult {
  enum class End { exited, signalled, hung, not_started };

  End end = End::not_started;
  int code = 0;  ///< The exit status, the signal, or the errno of a failed start.
  std::vector<std::string> messages{};
  std::string noise{};  ///< Its first few lines.

  [[nodiscard]] bool succeeded() const { return end == End::exited && code == 0; }
  /// A phrase such as "crashed (Segmentation fault)".
  [[nodiscard]] std::string fate() const;
};

/// The child's temporary and shared-memory files go to a folder of its own, which is removed afterwards.
ChildResult run_child(const std::vector<std::string>& command, std::vector<std::string> environment,
                      const ChildLimits& limits);

std::filesystem::path this_program();

}  // namespace halox::detail
