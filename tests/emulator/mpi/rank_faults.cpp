// Stops, kills or holds up a rank at a chosen point of a run, told by the MPI call that it makes there.
#include <mpi.h>

#include <chrono>
#include <csignal>
#include <set>
#include <thread>

#include "tests/emulator/settings.hpp"

namespace {

using emulator::fault_strikes;

bool has_checked = false;

/// Longer than a short exchange.timeout and the watchdog's grace together.
void pause_once(const std::string& fault) {
  static std::set<std::string> struck;
  if (fault_strikes(fault) && struck.insert(fault).second) std::this_thread::sleep_for(std::chrono::seconds(3));
}

}  // namespace

// NOLINTBEGIN(readability-*): the names are MPI's.
extern "C" {

// In the time loop, only the checks reduce with an operation of halox's own.
int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm) {
  const bool is_check = operation != MPI_MIN && operation != MPI_MAX && operation != MPI_SUM;
  if (is_check && fault_strikes("stop-before-check")) std::raise(SIGSTOP);
  const int status = PMPI_Allreduce(in, out, count, type, operation, comm);
  if (is_check && fault_strikes("stop-after-check")) std::raise(SIGSTOP);
  if (is_check && fault_strikes("kill-after-check")) std::raise(SIGKILL);
  has_checked = has_checked || is_check;
  return status;
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
  if (has_checked && fault_strikes("stop-in-tuning")) std::raise(SIGSTOP);
  if (comm != MPI_COMM_WORLD) pause_once("slow-setup");
  return PMPI_Comm_dup(comm, copy);
}

int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* file) {
  if (has_checked) pause_once("slow-output");
  return PMPI_File_open(comm, name, mode, info, file);
}

int MPI_Send(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  pause_once("slow-validation");
  return PMPI_Send(buffer, count, type, to, tag, comm);
}
}
// NOLINTEND(readability-*)
