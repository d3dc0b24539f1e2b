// Runs a program that may crash, hang or print without end, and cleans up after it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace halox::detail {

/// Lines that start with this are the child's messages to its parent; all else is the MPI library's noise.
constexpr std::string_view message_mark = "halox-trial: ";

/// Between a message's fields. Not a tab: a launcher's terminal would split the line there, and mix it with others.
constexpr char field_separator = '\x1f';

/// A message that starts with this names a file in /dev/shm that the child has mapped.
constexpr std::string_view shared_file_mark = "maps ";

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

/// Afterwards, removes the child's temporary files and the new shared-memory files that it has named.
ChildResult run_child(const std::vector<std::string>& command, std::vector<std::string> environment,
                      const ChildLimits& limits);

std::filesystem::path this_program();

}  // namespace halox::detail
