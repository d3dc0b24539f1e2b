// Checked MPI calls, an owned communicator, and the few collectives that set-up needs.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "halox/error.hpp"

namespace halox::detail {

std::string error_text(int status);

inline void check(int status, const char* call) {
  if (status != MPI_SUCCESS) throw MpiError(std::string(call) + " failed: " + error_text(status));
}

bool mpi_is_running();
/// Throws UsageError before MPI_Init, after MPI_Finalize, and for MPI_COMM_NULL.
void require_running_mpi(MPI_Comm comm);

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);

/// Tells a destructor whether it may make a collective call: not after MPI_Finalize, and not while an exception
/// unwinds its owner, since the other ranks may never join in.
class CleanExit {
 public:
  [[nodiscard]] bool operator()() const { return std::uncaught_exceptions() <= exceptions_ && mpi_is_running(); }

 private:
  int exceptions_ = std::uncaught_exceptions();
};

/// A communicator of our own, on which errors are returned and no message can match one of the caller's.
class Communicator {
 public:
  static Communicator duplicate(MPI_Comm comm);
  /// The ranks of `comm` that share memory with this one.
  static Communicator node_of(MPI_Comm comm);

  explicit Communicator(MPI_Comm adopted);
  Communicator(Communicator&& other) noexcept : comm_(std::exchange(other.comm_, MPI_COMM_NULL)) {}
  Communicator& operator=(Communicator&&) = delete;
  ~Communicator();

  operator MPI_Comm() const { return comm_; }

 private:
  MPI_Comm comm_;
  CleanExit clean_exit_;
};

bool on_all(MPI_Comm comm, bool mine);
inline bool on_any(MPI_Comm comm, bool mine) { return !on_all(comm, !mine); }
double max_over(MPI_Comm comm, double mine);
/// Replaces each value by its sum, or whatever `operation` makes of it, over all ranks.
void reduce_all(MPI_Comm comm, std::span<std::int64_t> values, MPI_Op operation);
/// For each rank, the lowest that shares memory with it.
std::vector<int> first_ranks_of_nodes(MPI_Comm comm);

std::string broadcast(MPI_Comm comm, std::string text, int root);
/// The text of the lowest rank that has one. This is how ranks agree on a failure and its reason.
std::string first_nonempty(MPI_Comm comm, const std::string& mine);

/// Throws UsageError on all ranks if `work` throws it on any.
void refuse_together(MPI_Comm comm, const std::function<void()>& work);
/// Throws AllocationError on all ranks if `allocate` throws DeviceError on any, so that none waits for another.
void allocate_together(MPI_Comm comm, const std::function<void()>& allocate);

template <class Item>
  requires std::is_trivially_copyable_v<Item>
std::vector<Item> gather_all(MPI_Comm comm, const Item& mine) {
  std::vector<Item> all(size_of(comm));
  check(MPI_Allgather(&mine, sizeof(Item), MPI_BYTE, all.data(), sizeof(Item), MPI_BYTE, comm), "MPI_Allgather");
  return all;
}

}  // namespace halox::detail
