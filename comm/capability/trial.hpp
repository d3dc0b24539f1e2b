// Tries device transfers in a child process, because an MPI that cannot do them crashes or hangs rather than
// returning an error. The child is trial_program/main.cpp.
#pragma once

#include "comm/capability/child_process.hpp"
#include "comm/methods/registry.hpp"
#include "halox/prepare.hpp"

namespace halox::detail {

struct TrialResult {
  enum class Outcome {
    not_run,
    works,
    failed,
    inconclusive,  ///< The child did not get as far as a device transfer.
  };

  Outcome outcome = Outcome::not_run;
  std::string reason{};
};

/// What is tried where the method is `auto`.
enum class TrialScope {
  every_method,  ///< The caller may yet name any.
  automatic_methods,
};

/// halox::prepare() with a choice of scope.
Prepared prepare(const PrepareOptions& options, TrialScope scope, const char* trial_of_library = "");

/// See PrepareOptions::trial_program.
std::string find_trial_program(const std::string& of_library = "");

/// Before MPI_Init. Remembers the results for the life of the process.
void run_trial(const std::string& program, const PrepareOptions& options, TrialScope scope, int gpu);

/// What this process's own trial found.
TrialResult trial_result(std::string_view method);

/// The same for the trial that another rank of this node ran, of which only the outcome is known. After MPI_Init.
TrialResult trial_result_of_node(std::string_view method);

/// What a child's messages and fate say about one method.
TrialResult read_trial(const ChildResult& child, const MethodInfo& method);

}  // namespace halox::detail
