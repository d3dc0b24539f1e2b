#include "comm/platform/mpi_library.hpp"

#include <mpi.h>

#include <array>
#include <cstring>
#include <sstream>

namespace halox::detail {

std::string mpi_library_in_full() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

std::string mpi_library() {
  const std::string all = mpi_library_in_full();
  std::istringstream words(all.substr(0, all.find_first_of(",\n")));
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

Vendor vendor_of(const std::string& library) {
  // MPICH comes last, since its derivatives mention it.
  for (const auto& [word, vendor] : {std::pair{"Open MPI", Vendor::open_mpi},
                                     {"CRAY", Vendor::cray},
                                     {"MVAPICH", Vendor::mvapich},
                                     {"Intel", Vendor::intel},
                                     {"MPICH", Vendor::mpich}}) {
    if (library.find(word) != std::string::npos) return vendor;
  }
  return Vendor::other;
}

bool keeps_handles_of_freed_memory(const std::string& library) {
  return library.starts_with("MPICH Version: ") && strverscmp(library.c_str(), "MPICH Version: 4.3.1") < 0;
}

}  // namespace halox::detail
