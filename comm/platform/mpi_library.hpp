// Which MPI this is.
#pragma once

#include <string>

namespace halox::detail {

enum class Vendor { open_mpi, mpich, cray, mvapich, intel, other };

/// MPI_Get_library_version, and its name and version alone. These work before MPI_Init.
std::string mpi_library_in_full();
std::string mpi_library();
Vendor vendor_of(const std::string& library);

/// MPICH up to 4.3.0 caches IPC handles by address. It drops one by intercepting cudaFree, and a static CUDA runtime or
/// the order of linking hides that call. So it may reach freed memory through a new buffer at the same address.
bool keeps_handles_of_freed_memory(const std::string& library);

}  // namespace halox::detail
