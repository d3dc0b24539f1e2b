#include "app/machine/doctor/probe.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "app/common/failure.hpp"
#include "app/common/words.hpp"
#include "comm/capability/advice.hpp"
#include "comm/capability/transfer_check.hpp"
#include "comm/capability/trial.hpp"
#include "comm/platform/environment.hpp"

namespace halox::app {
namespace {

using detail::ChildResult;
using detail::environment;

constexpr double seconds_to_start = 120;  // srun may have to wait for an earlier step to clear.

std::string default_launcher() {
  if (!environment("SLURM_JOB_ID").empty()) {
    const std::string nodes = environment("SLURM_JOB_NUM_NODES");
    return std::string("srun --kill-on-bad-exit -n 2") +
           (nodes.empty() || nodes == "1" ? "" : " -N 2 --ntasks-per-node=1");
  }
  return access(HALOX_MPIEXEC, X_OK) == 0 ? "'" HALOX_MPIEXEC "' -n 2" : "mpiexec -n 2";
}

ChildResult launch(const std::string& launcher, double seconds, const std::vector<std::string>& words) {
  std::vector<std::string> command{"/bin/sh", "-c", "exec env " + launcher + " \"$@\"", "sh",
                                   detail::find_trial_program()};
  command.insert(command.end(), words.begin(), words.end());
  std::vector<std::string> variables = detail::whole_environment();
  // These let Open MPI start in a container and end a crashed job at once, unless the user has said otherwise.
  for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                    {"OMPI_MCA_odls_base_sigkill_timeout", "0"}}) {
    if (std::getenv(name) == nullptr) variables.push_back(fmt::format("{}={}", name, value));
  }
  return detail::run_child(command, variables, {seconds_to_start, seconds});
}

Cell read_outcome(const ChildResult& child) {
  bool works = false;
  for (const std::string& message : child.messages) {
    constexpr std::string_view refusal = "result was refused: ";
    if (message.starts_with(refusal)) return {Finding::refused, message.substr(refusal.size())};
    const std::string absence = "result " + std::string(detail::not_offered);
    if (message.starts_with(absence)) return {Finding::not_applicable, message.substr(absence.size())};
    if (message == "result gave wrong data") return {Finding::wrong_data};
    works = works || message == "result works";
  }
  if (works && child.succeeded()) return {Finding::works};
  if (child.end == ChildResult::End::hung) return {Finding::hung};
  return {Finding::crashed, "the launcher " + child.fate()};
}

std::string advice_for(const Row& row, Memory memory, const Cell& on_host) {
  if (row.optional) return "use another method; halox never takes this one by itself";
  const detail::Vendor vendor = detail::vendor_of(detail::mpi_library());
  const bool fails_on_host = memory == Memory::host || on_host.finding != Finding::works;
  if (fails_on_host) {
    return row.uses_windows
               ? detail::advice_for_host_windows(vendor)
               : "plain messages fail, so this MPI or its network is broken; ask your site, with this output";
  }
  return row.uses_windows ? detail::advice_for_device_windows(vendor) : detail::advice_for_device_sends(vendor);
}

}  // namespace

std::string_view name_of(Finding finding) {
  constexpr std::array<std::string_view, 6> names{"works",   "wrong data", "refused",
                                                  "crashed", "hung",       "not applicable"};
  return names[static_cast<std::size_t>(finding)];
}

std::vector<Row> all_checks() {
  std::vector<Row> rows{{"ring", "Isend and Irecv around a ring"},
                        {"win-create", "Put into a Win_create window", false, true},
                        {"win-dynamic", "Put into a Win_create_dynamic window", false, true},
                        {"win-allocate", "Put into a Win_allocate window", false, true, false},
                        {"win-shared", "Put into a Win_allocate_shared window", false, true, false}};
  for (const detail::MethodInfo& method : detail::methods) {
    rows.push_back({std::string(method.name), std::string(method.calls), true, method.family != detail::Family::sends,
                    method.family != detail::Family::host_only, method.family != detail::Family::in_stream,
                    method.optional});
  }
  return rows;
}

Prober::Prober(std::string launcher, double seconds)
    : launcher_(launcher.empty() ? default_launcher() : std::move(launcher)), seconds_(seconds) {
  const ChildResult child = launch(launcher_, std::max(seconds_, 10.0), {"describe"});
  std::size_t answers = 0;
  for (const std::string& message : child.messages) {
    const std::vector<std::string> fields = split(message, detail::field_separator);
    if (fields.size() != 8 || fields[0] != "rank") continue;
    ++answers;
    ranks_.resize(std::stoul(fields[2]));
    ranks_.at(std::stoul(fields[1])) = {fields[5], fields[6], fields[7], std::stoi(fields[4])};
    crosses_nodes_ = fields[3] == "1";
    has_gpus_ = has_gpus_ && fields[4] != "0";
  }
  const std::string fix = "; name a working one, as in --launcher \"srun --mpi=pmix -n 2\" or \"mpirun -n 2\"";
  if (!child.succeeded() || answers == 0) {
    throw Failure(Status::failed,
                  fmt::format("the launcher `{}` {}{}. It said:\n{}", launcher_, child.fate(), fix, child.noise));
  }
  if (answers > ranks_.size()) {
    throw Failure(Status::failed,
                  fmt::format("wrong launcher: `{}` started {} one-rank jobs, so it does not belong to {}{}", launcher_,
                              answers, detail::mpi_library(), fix));
  }
}

void Prober::probe(Row& row) const {
  if (row.takes_host_memory) row.cells[static_cast<std::size_t>(Memory::host)] = probe(row, Memory::host);
  if (has_gpus_ && row.takes_device_memory) {
    row.cells[static_cast<std::size_t>(Memory::device)] = probe(row, Memory::device);
  }
}

Cell Prober::probe(const Row& row, Memory memory) const {
  Cell cell = read_outcome(launch(launcher_, seconds_, {"check", row.name, std::string(name_of(memory))}));
  if (cell.finding != Finding::works && cell.finding != Finding::not_applicable) {
    cell.advice = advice_for(row, memory, row.on(Memory::host));
  }
  return cell;
}

}  // namespace halox::app
