// What the emulator does as MPI starts and ends.
#include <mpi.h>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/device_memory.hpp"
#include "tests/emulator/settings.hpp"

// NOLINTBEGIN(readability-*): the names are MPI's.
extern "C" {

int MPI_Init_thread(int* argc, char*** argv, int wanted, int* provided) {
  if (emulator::fault_strikes("greedy-mpi")) emulator::allocate_device_memory(0, emulator::free_bytes(0) / 2);
  return PMPI_Init_thread(argc, argv, wanted, provided);
}

int MPI_Finalize() {
  PMPI_Comm_rank(MPI_COMM_WORLD, &emulator::counts().rank);
  return PMPI_Finalize();
}
}
// NOLINTEND(readability-*)
