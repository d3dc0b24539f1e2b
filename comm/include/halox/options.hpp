// What an exchange may be asked to do, and what it tells of itself.
#pragma once

#include <functional>
#include <string>

#include "halox/view.hpp"

namespace halox {

/// Where MPI sees the messages of device arrays.
enum class Buffers {
  automatic,  ///< On the device where that is proven to work, else as `host`.
  device,
  host,  ///< Staged through pinned host memory.
};

/// The best that is known of device transfers, for or against.
enum class Evidence {
  none,
  query,      ///< What the MPI library says of itself.
  self,       ///< A trial in a child process.
  neighbors,  ///< A checked exchange between the real ranks.
};

/// The same on all ranks, except for `threads`.
struct Options {
  Memory memory = Memory::host;  ///< Where the arrays are. For `device`, the calling thread's current GPU.
  std::string method = "auto";   ///< Or one of all_method_names().
  Buffers buffers = Buffers::automatic;
  bool trial = true;     ///< False trusts the MPI library's word without the trial of prepare().
  double timeout = 300;  ///< Seconds that a call may wait for other ranks before it throws TimeoutError.
  int threads = 1;       ///< OpenMP threads that pack host arrays.

  /// Called with true just before MPI is first given device memory, and with false when it has survived. The
  /// library installs no signal handler; a program that wants to explain a crash at that point can do so here.
  std::function<void(bool)> on_first_device_transfer{};
};

/// The way that messages really take, which is the same on all ranks.
struct Path {
  std::string method;
  Memory buffers = Memory::host;
  Evidence evidence = Evidence::none;
  std::string reason{};
};

/// This rank's part in the exchanges.
struct Counters {
  Index messages = 0;       ///< Sent in one exchange: the latest, or before the first, one of all fields.
  Index bytes = 0;          ///< In the messages of that exchange.
  double pack_seconds = 0;  ///< Host time so far in packing and unpacking, or in enqueuing them.
  double wait_seconds = 0;  ///< Host time so far in MPI, or waiting for the device to have the messages ready.
};

}  // namespace halox
