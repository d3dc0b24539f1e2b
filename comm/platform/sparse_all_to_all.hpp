// An all-to-all in which a rank does not know who will send to it, and pays only for those who do.
//
// A rank receives whatever has come, and then all add up how many messages are still on their way. That is repeated
// until none is, which seldom takes more than three rounds. No rank needs a count for every other, as MPI_Alltoall
// would.
#pragma once

#include <map>

#include "comm/platform/mpi.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::detail {

template <class Item>
using ItemsByRank = std::map<int, std::vector<Item>>;

/// Collective. Takes the items by receiver, and returns this rank's by sender. `comm` may carry no other messages.
template <class Item>
  requires std::is_trivially_copyable_v<Item>
ItemsByRank<Item> sparse_all_to_all(MPI_Comm comm, ItemsByRank<Item> outgoing) {
  ItemsByRank<Item> incoming;
  incoming.insert(outgoing.extract(rank_in(comm)));
  MPI_Datatype type = MPI_DATATYPE_NULL;
  check(MPI_Type_contiguous(sizeof(Item), MPI_BYTE, &type), "MPI_Type_contiguous");
  check(MPI_Type_commit(&type), "MPI_Type_commit");
  std::vector<MPI_Request> requests;
  for (const auto& [rank, items] : outgoing) {
    check(MPI_Isend(items.data(), static_cast<int>(items.size()), type, rank, 0, comm, &requests.emplace_back()),
          "MPI_Isend");
  }

  MPI_Status status;
  const auto has_a_message = [&] {
    int has_come = 0;
    check(MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &has_come, &status), "MPI_Iprobe");
    return has_come != 0;
  };
  Index sent_less_received = std::ssize(outgoing);
  for (Index on_their_way = 1; on_their_way > 0;) {
    for (; has_a_message(); --sent_less_received) {
      int count = 0;
      check(MPI_Get_count(&status, type, &count), "MPI_Get_count");
      std::vector<Item>& items = incoming[status.MPI_SOURCE];
      items.resize(count);
      check(MPI_Recv(items.data(), count, type, status.MPI_SOURCE, 0, comm, MPI_STATUS_IGNORE), "MPI_Recv");
    }
    on_their_way = sent_less_received;
    reduce_all(comm, {&on_their_way, 1}, MPI_SUM);
  }
  check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
  MPI_Type_free(&type);
  return incoming;
}

/// The rank that keeps part `number` of a directory. Consecutive numbers go to different ranks, and others anywhere.
inline int keeper_of(Index number, int ranks) {
  const std::uint64_t shift = number < ranks ? 0 : kernels::mix(number / ranks) % ranks;
  return static_cast<int>((number % ranks + shift) % ranks);
}

}  // namespace halox::detail
