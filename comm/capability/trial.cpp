#include "comm/capability/trial.hpp"

#include <dlfcn.h>

#include <map>
#include <tuple>

#include "comm/capability/query.hpp"
#include "comm/platform/environment.hpp"
#include "comm/platform/launcher.hpp"
#include "comm/platform/node_flag.hpp"

namespace halox::detail {
namespace {

using Outcome = TrialResult::Outcome;

std::map<std::string_view, TrialResult>& results() {
  static std::map<std::string_view, TrialResult> of_this_process;
  return of_this_process;
}

std::string flag_for(std::string_view method, Outcome outcome) {
  return "trial-" + std::string(method) + "-" + std::to_string(static_cast<int>(outcome));
}

/// For the node's other ranks, which may make an exchange without this one. A flag that fails only makes them stage.
void show_results_to_node() {
  static std::map<std::string_view, NodeFlag> flags;
  for (const auto& [method, result] : results()) {
    std::ignore = flags[method].raise(flag_for(method, result.outcome));
  }
}

/// The rest of the last message that starts with `prefix`.
std::optional<std::string> last_message(const ChildResult& child, const std::string& prefix) {
  std::optional<std::string> rest;
  for (const std::string& message : child.messages) {
    if (message.starts_with(prefix)) rest = message.substr(prefix.size());
  }
  return rest;
}

/// As Debian configures it, Open MPI 4 has no component for a one-rank window, though it has one for the real job.
bool lacks_one_rank_windows() {
  const std::string library = mpi_library_in_full();
  return library.starts_with("Open MPI v4") && library.find("Debian") != std::string::npos &&
         environment("OMPI_MCA_osc").empty();
}

/// That of libhalox.so; or, with the static library, of whatever it is linked into.
std::filesystem::path folder_of_this_code() {
  Dl_info place{};
  const bool is_shared = dladdr(reinterpret_cast<void*>(&results), &place) != 0 &&
                         std::string_view(place.dli_fname).find(".so") != std::string_view::npos;
  std::error_code ignored;
  return (is_shared ? std::filesystem::absolute(place.dli_fname, ignored) : this_program()).parent_path();
}

}  // namespace

std::string find_trial_program(const std::string& of_library) {
  if (std::string named = environment("HALOX_TRIAL"); !named.empty()) return named;
  const std::filesystem::path program = this_program();
  const std::filesystem::path code = folder_of_this_code();
  const std::vector<std::filesystem::path> places{program.string() + "-trial", program.parent_path() / "halox-trial",
                                                  of_library, code / "halox-trial",
                                                  code / HALOX_LIBDIR_TO_BINDIR / "halox-trial"};
  for (const std::filesystem::path& place : places) {
    std::error_code ignored;
    if (std::filesystem::exists(place, ignored)) return place;
  }
  return "halox-trial";
}

// The child says "METHOD MEMORY begins" before each attempt and "METHOD MEMORY RESULT" after it.
TrialResult read_trial(const ChildResult& child, const MethodInfo& method) {
  const std::string name(method.name);
  const auto result_on = [&](const std::string& memory) {
    const std::optional<std::string> result = last_message(child, name + " " + memory + " ");
    return result == "begins" ? child.fate() : result;
  };
  if (const auto device = result_on("device")) {
    if (device == "works") return {Outcome::works};
    return {Outcome::failed, "a trial of " + name + " on device memory " + *device};
  }
  if (const auto host = result_on("host"); host && host != "works") {
    return {Outcome::inconclusive, "the trial of " + name + " " + *host + " even on host memory"};
  }
  if (child.messages.empty()) return {Outcome::inconclusive, "the trial program " + child.fate()};
  if (child.succeeded()) return {Outcome::inconclusive, "the trial program " + child.messages.back()};
  return {Outcome::inconclusive, "the trial program " + child.fate() + " before it came to " + name};
}

void run_trial(const std::string& program, const PrepareOptions& options, TrialScope scope, int gpu) {
  std::vector<const MethodInfo*> untried;
  const std::string asked = options.method == "ipc" ? "p2p" : options.method;  // For the links that it cannot map.
  for (const MethodInfo& method : methods) {
    const bool gives_mpi_device_memory = method.family == Family::sends || method.family == Family::windows;
    const bool in_scope = scope == TrialScope::every_method || method.automatic_on_device;
    if (gives_mpi_device_memory && (asked == "auto" ? in_scope : asked == method.name)) untried.push_back(&method);
  }
  std::vector<std::string> variables = environment_without_launcher();
  variables.emplace_back("OMPI_MCA_ess_singleton_isolated=1");  // Open MPI 4 would start a daemon for it.
  if (lacks_one_rank_windows()) variables.emplace_back("OMPI_MCA_osc=sm,pt2pt");

  // When one method takes the child down, those after it get another.
  while (!untried.empty()) {
    std::vector<std::string> command{program, "trial", std::to_string(gpu),
                                     options.buffers == Buffers::device ? "even-if-no" : "unless-no"};
    for (const MethodInfo* method : untried) command.emplace_back(method->name);
    const ChildResult child = run_child(command, variables, {});
    for (const MethodInfo* method : untried) results()[method->name] = read_trial(child, *method);
    const auto was_begun = [&](const MethodInfo* method) {
      return last_message(child, std::string(method->name) + " host ").has_value();
    };
    if (std::erase_if(untried, was_begun) == 0) break;
  }
  show_results_to_node();
}

TrialResult trial_result(std::string_view method) {
  const auto found = results().find(method);
  return found == results().end() ? TrialResult{} : found->second;
}

TrialResult trial_result_of_node(std::string_view method) {
  const std::string trial = "the trial of " + std::string(method) + " by the node's first rank ";
  for (const TrialResult& result : {TrialResult{Outcome::works},
                                    {Outcome::failed, trial + "failed on device memory"},
                                    {Outcome::inconclusive, trial + "did not get as far as device memory"}}) {
    if (NodeFlag::is_raised(flag_for(method, result.outcome))) return result;
  }
  return {};
}

}  // namespace halox::detail
