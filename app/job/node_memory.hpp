#pragma once

#include <mpi.h>

#include <cstddef>

namespace halox::app {

/// Zeroed memory that the ranks of a node share until they end, however they end; null on all of them if the
/// system has none to give. Unlike an MPI window, it outlives MPI and needs no call to free it. Collective.
void* share_memory(MPI_Comm node, std::size_t bytes);

}  // namespace halox::app
