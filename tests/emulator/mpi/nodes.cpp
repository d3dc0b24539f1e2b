#include "tests/emulator/mpi/nodes.hpp"

#include <mpi.h>

#include "tests/emulator/settings.hpp"

namespace emulator {
namespace {

int pretend_nodes() { return number_setting("HALOX_EMULATED_NODES", 1); }

}  // namespace

int pretend_node() {
  int rank = 0;
  if (pretend_nodes() > 1) PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank / 2 % pretend_nodes();
}

}  // namespace emulator

// NOLINTNEXTLINE(readability-*): the names are MPI's.
extern "C" int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* part) {
  if (emulator::pretend_nodes() == 1) return PMPI_Comm_split_type(comm, kind, key, info, part);
  return PMPI_Comm_split(comm, emulator::pretend_node(), key, part);
}
