// Which MPI this is.
#pragma once

#include <string>

namespace halox::detail {

enum class Vendor { open_mpi, mpich, cray, mvapich, intel, other };

/// MPI_Get_library_version, and its name and version alone. These work before MPI_Init.
std::string mpi_library_in_full();
std::string mpi_library();
Vendor vendor_of(const std::string& library);

}  // namespace halox::detail
