// One message a node when ranks die, though several often meet the same fault at once and cannot confer by MPI.
#pragma once

#include <mpi.h>

namespace halox::app {

/// Sets up a flag in memory that the node's ranks share. Collective.
void share_crash_flag(MPI_Comm node);

/// Writes to standard error unless another rank of the node has. Safe in a signal handler and on any thread.
void print_crash_message(const char* message);

/// Prints it, and ends this rank without an MPI call. The launcher or the rank monitor then ends the others.
[[noreturn]] void exit_with_crash_message(const char* message);

}  // namespace halox::app
