// Keeps two groups of one job from making windows on a node at the same moment.
//
// Before version 5, Open MPI names a window's shared-memory file by a communicator number that disjoint groups can
// both have. Two that make a window at once then map one file, and receive each other's data. The file is unlinked
// before the call returns, so it is enough to take turns.
#pragma once

#include "comm/platform/mpi.hpp"
#include "comm/platform/node_flag.hpp"
#include "comm/platform/poller.hpp"

namespace halox::detail {

class WindowLock {
 public:
  /// Collective. Waits until this group has all its nodes to itself, or throws UnavailableError on all ranks.
  WindowLock(MPI_Comm comm, const Poller& poller);

 private:
  bool try_to_take();

  NodeFlag taken_;
  std::string fault_;
};

}  // namespace halox::detail
