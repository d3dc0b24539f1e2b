// The calls that halox makes to NCCL. The library is loaded on first use, so halox builds and starts without it.
#pragma once

#include <array>
#include <cstddef>

namespace halox::detail {

/// NCCL 2.7 brought sends and receives, and 2.9 their capture in graphs. These types have not changed since.
struct Nccl {
  using Result = int;
  using Comm = void*;
  struct UniqueId {
    std::array<char, 128> bytes;
  };
  static constexpr int uint8 = 1;

  Result (*get_unique_id)(UniqueId* id);
  Result (*comm_init_rank)(Comm* comm, int ranks, UniqueId id, int rank);
  Result (*comm_destroy)(Comm comm);
  Result (*comm_abort)(Comm comm);
  Result (*comm_get_async_error)(Comm comm, Result* error);
  Result (*group_start)();
  Result (*group_end)();
  Result (*send)(const void* buffer, std::size_t count, int type, int peer, Comm comm, void* stream);
  Result (*recv)(void* buffer, std::size_t count, int type, int peer, Comm comm, void* stream);
  const char* (*get_error_string)(Result result);

  /// Throws DeviceError.
  void check(Result result, const char* call) const;
};

/// From the file that HALOX_NCCL names, or else libnccl.so.2. Throws DeviceError if that fails.
const Nccl& nccl();

}  // namespace halox::detail
