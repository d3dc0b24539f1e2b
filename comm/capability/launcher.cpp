#include "comm/capability/launcher.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

#include "comm/environment.hpp"

namespace halox::detail {
namespace {

std::optional<int> number_in(const char* variable) {
  const std::string text = environment(variable);
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool set_by_launcher(std::string_view entry) {
  if (starts_with_any(entry, {"OMPI_MCA_orte_", "OMPI_MCA_ess", "OMPI_MCA_pmix=", "OMPI_MCA_initial_wdir",
                              "OMPI_MCA_num_procs", "OMPI_MCA_cpu_type", "OMPI_MCA_mpi_oversubscribe"})) {
    return true;
  }
  if (starts_with_any(entry, {"OMPI_MCA_", "OMPI_ALLOW_", "PMIX_PREFIX", "PMIX_INSTALL_PREFIX", "PRTE_PREFIX"})) {
    return false;
  }
  return starts_with_any(entry, {"PMI", "OMPI_", "ORTE_", "PRTE_", "HYDRA_", "HYDI_", "MPI_LOCAL", "SLURM", "PALS_",
                                 "FLUX_", "MV2_COMM_WORLD_", "MPIR_CVAR_CH3_INTERFACE_HOSTNAME"});
}

}  // namespace

std::optional<int> local_rank_from_environment() {
  // Slurm's comes last: under mpirun in a batch job, all ranks inherit the batch script's value.
  for (const char* variable :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID",
        "PMI_LOCAL_RANK", "FLUX_TASK_LOCAL_ID", "MPT_LRANK", "SLURM_LOCALID"}) {
    if (const auto rank = number_in(variable)) return rank;
  }
  return std::nullopt;
}

Launch launch_from_environment() {
  // SLURM_NTASKS would not do: it is also set in a batch script that starts halox alone.
  for (const auto& [size, rank] : {std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                   {"PMI_SIZE", "PMI_RANK"},
                                   {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}}) {
    if (const auto ranks = number_in(size)) return {number_in(rank).value_or(0), *ranks, size};
  }
  return {};
}

std::vector<std::string> environment_without_launcher() {
  std::vector<std::string> kept = whole_environment();
  std::erase_if(kept, set_by_launcher);
  return kept;
}

}  // namespace halox::detail
