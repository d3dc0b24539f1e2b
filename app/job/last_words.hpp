// One message a node when ranks die, though several often meet the same fault at once and cannot confer by MPI.
#pragma once

#include <mpi.h>

namespace halox::app {

/// Sets up a flag in memory that the node's ranks share. Collective.
void share_last_words(MPI_Comm node);

/// Writes to standard error unless another rank of the node has. Safe in a signal handler and on any thread.
void say_last_words(const char* message);

/// Says them, and ends this rank without an MPI call. The launcher or the lifeline then ends the others.
[[noreturn]] void die(const char* message);

}  // namespace halox::app
