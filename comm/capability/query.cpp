#include "comm/capability/query.hpp"

#include <mpi.h>

#include <array>
#include <optional>

#include "comm/platform/environment.hpp"

// Weak, so that they are null where the library lacks them. Whatever mpi.h declares must be declared alike.
extern "C" {
[[gnu::weak]] int MPIX_Query_cuda_support();                          // NOLINT(readability-*)
[[gnu::weak]] int MPIX_GPU_query_support(int gpu_type, int* answer);  // NOLINT(readability-*)
}

namespace halox::detail {
namespace {

Claim claim_of_call(const char* call, int answer) {
  return {answer != 0 ? Answer::yes : Answer::no, std::string(call) + " returned " + std::to_string(answer)};
}

Claim claim_of_variable(const std::string& variable, Answer when_unset) {
  const std::string value = environment(variable.c_str());
  if (value.empty()) return {when_unset, variable + " is not set"};
  return {value == "0" ? Answer::no : Answer::yes, variable + " is " + value};
}

std::optional<Claim> claim_of_functions() {
  // MPICH's own call goes first: in MPICH 3.4 the other one aborts when the answer is yes.
  if (MPIX_GPU_query_support != nullptr) {
    constexpr int cuda = 0;  // MPIX_GPU_SUPPORT_CUDA
    int answer = 0;
    if (MPIX_GPU_query_support(cuda, &answer) != MPI_SUCCESS) return std::nullopt;
    return claim_of_call("MPIX_GPU_query_support", answer);
  }
  if (MPIX_Query_cuda_support != nullptr) return claim_of_call("MPIX_Query_cuda_support", MPIX_Query_cuda_support());
  return std::nullopt;
}

/// MPI 4.1's portable way. A list without CUDA is not a no: a library need list only the kinds asked of it.
bool lists_cuda_memory() {
  MPI_Info info = MPI_INFO_NULL;
  if (MPI_Comm_get_info(MPI_COMM_WORLD, &info) != MPI_SUCCESS) return false;
  std::array<char, MPI_MAX_INFO_VAL + 1> kinds{};
  int found = 0;
#if MPI_VERSION >= 4
  int length = kinds.size();
  MPI_Info_get_string(info, "mpi_memory_alloc_kinds", &length, kinds.data(), &found);
#else
  MPI_Info_get(info, "mpi_memory_alloc_kinds", MPI_MAX_INFO_VAL, kinds.data(), &found);
#endif
  MPI_Info_free(&info);
  return found != 0 && std::string(kinds.data()).find("cuda") != std::string::npos;
}

}  // namespace

Claim claim_of_environment(Vendor vendor) {
  const auto is_set = [](const char* variable) { return !environment(variable).empty(); };
  switch (vendor) {
    case Vendor::cray:
      return claim_of_variable(is_set("MPICH_RDMA_ENABLED_CUDA") && !is_set("MPICH_GPU_SUPPORT_ENABLED")
                                   ? "MPICH_RDMA_ENABLED_CUDA"
                                   : "MPICH_GPU_SUPPORT_ENABLED",
                               Answer::no);
    case Vendor::mvapich:  // Off by default in MVAPICH2; the default of MVAPICH-Plus is not documented.
      return claim_of_variable(is_set("MV2_USE_CUDA") ? "MV2_USE_CUDA" : "MVP_ENABLE_GPU", Answer::unknown);
    case Vendor::intel:
      return claim_of_variable("I_MPI_OFFLOAD", Answer::no);
    default:
      return {Answer::unknown, "this MPI has no way to be asked about device memory"};
  }
}

Claim query_device_support() {
  // Where support is opt-in, a function may tell only how the library was built, so the variable's no wins.
  Claim of_environment = claim_of_environment(vendor_of(mpi_library()));
  if (of_environment.answer == Answer::no) return of_environment;
  if (const std::optional<Claim> of_functions = claim_of_functions()) return *of_functions;
  if (lists_cuda_memory()) return {Answer::yes, "mpi_memory_alloc_kinds lists cuda"};
  return of_environment;
}

}  // namespace halox::detail
