#include "app/job/node_memory.hpp"

#include <sys/shm.h>

#include <cstdint>

#include "comm/platform/mpi.hpp"

namespace halox::app {

// System V memory that is marked for removal vanishes with its last user, and Linux still lets others attach it.
void* share_memory(MPI_Comm node, std::size_t bytes) {
  const bool first = detail::rank_in(node) == 0;
  int segment = first ? shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600) : -1;
  void* memory = nullptr;
  if (first) {
    memory = shmat(segment, nullptr, 0);
    shmctl(segment, IPC_RMID, nullptr);
  }
  detail::check(MPI_Bcast(&segment, 1, MPI_INT, 0, node), "MPI_Bcast");
  if (!first) memory = shmat(segment, nullptr, 0);
  return detail::on_all(node, reinterpret_cast<std::intptr_t>(memory) != -1) ? memory : nullptr;
}

}  // namespace halox::app
