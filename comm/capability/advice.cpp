#include "comm/capability/advice.hpp"

#include <fstream>
#include <sstream>

#include "comm/platform/environment.hpp"

namespace halox::detail {
namespace {

/// UCX_TLS lists the transports to use, or after a ^ those to leave out. `cuda` stands for all three of CUDA's.
bool keeps_cuda_copy(const std::string& transports) {
  if (transports.empty() || transports == "all") return true;
  const bool excludes = transports.starts_with('^');
  const std::string list = "," + transports.substr(excludes ? 1 : 0) + ",";
  const auto has = [&](const char* name) { return list.find(name) != std::string::npos; };
  return excludes != (has(",cuda,") || has(",cuda_copy,") || has(",\\cuda_copy,"));
}

}  // namespace

std::string advice_for_device_sends(Vendor vendor) {
  switch (vendor) {
    case Vendor::open_mpi:
      return "use an Open MPI built --with-cuda (`ompi_info --all | grep cuda_support`) and, if that build has it "
             "switched off, set OMPI_MCA_opal_cuda_support=1; the loader must find libcuda.so.1; under UCX, "
             "`ucx_info -d` must list cuda_copy, UCX_TLS must not leave it out, and UCX_MEMTYPE_CACHE=n may help";
    case Vendor::mpich:
      return "use an MPICH built --with-cuda, with MPIR_CVAR_ENABLE_GPU=1";
    case Vendor::cray:
      return "set MPICH_GPU_SUPPORT_ENABLED=1, and link libmpi_gtl_cuda (module craype-accel-nvidia80 or 90) and the "
             "shared CUDA runtime (-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared); if Slurm binds GPUs, use --gpu-bind=none or "
             "MPICH_GPU_IPC_ENABLED=0";
    case Vendor::mvapich:
      return "use a GPU build of MVAPICH, with MV2_USE_CUDA=1 (MVAPICH2) or MVP_ENABLE_GPU=1 (MVAPICH-Plus)";
    case Vendor::intel:
      return "use an Intel MPI that lists NVIDIA GPUs (2021.14 does), with I_MPI_OFFLOAD=1 and I_MPI_OFFLOAD_MODE=cuda";
    default:
      return "load a CUDA-aware build of this MPI and switch its GPU support on";
  }
}

std::string advice_for_device_windows(Vendor vendor) {
  if (vendor == Vendor::open_mpi) {
    return "Open MPI needs working device sends and then OMPI_MCA_osc=sm,pt2pt (version 4), or OMPI_MCA_osc=ucx with "
           "a CUDA build of UCX 1.16 or later (version 5, which does not promise it); before UCX 1.21, plain MPI calls "
           "end before their copies on the GPU";
  }
  return "device windows need at least what device sends need: " + advice_for_device_sends(vendor);
}

std::string advice_for_host_windows(Vendor vendor) {
  if (vendor == Vendor::open_mpi) {
    return "Open MPI has no one-sided component for this transport; set OMPI_MCA_osc=sm,pt2pt (version 4) or "
           "OMPI_MCA_osc=sm,rdma,ucx (version 5)";
  }
  return "check that /dev/shm has room and that MPIR_CVAR_NOLOCAL is not set";
}

std::string warning_about_hidden_gpus(const std::string& host) {
  return "each rank on " + host +
         " sees only its own GPU, so MPI may lose the direct path between GPUs, or fail in cuIpcOpenMemHandle; under "
         "Slurm, ask for --gpus-per-node with --gpu-bind=none, or give srun --gres-flags=allow-task-sharing";
}

std::vector<std::string> warnings_about_environment(Vendor vendor) {
  std::vector<std::string> warnings;
  const std::string transports = environment("UCX_TLS");
  if (!keeps_cuda_copy(transports)) {
    warnings.push_back("UCX_TLS=" + transports +
                       " leaves out cuda_copy, without which UCX crashes on device memory; let it in");
  }
  if (vendor == Vendor::cray && environment("MPICH_GPU_SUPPORT_ENABLED") == "1") {
    std::ostringstream libraries;
    libraries << std::ifstream("/proc/self/maps").rdbuf();
    if (libraries.str().find("libmpi_gtl") == std::string::npos) {
      warnings.emplace_back(
          "MPICH_GPU_SUPPORT_ENABLED is 1 but libmpi_gtl_cuda is not linked, so MPI_Init will abort; build with the "
          "craype-accel-nvidia80 or 90 module, or unset the variable");
    }
  }
  return warnings;
}

}  // namespace halox::detail
