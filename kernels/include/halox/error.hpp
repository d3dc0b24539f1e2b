// Everything that the library throws.
#pragma once

#include <stdexcept>

namespace halox {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The caller broke a documented rule.
struct UsageError : Error {
  using Error::Error;
};

/// A CUDA call failed, or memory ran out. It may be one rank's alone.
struct DeviceError : Error {
  using Error::Error;
};

/// Some rank could not get the memory or the streams for a new exchange. Thrown on all ranks together.
struct AllocationError : Error {
  using Error::Error;
};

/// An MPI call failed.
struct MpiError : Error {
  using Error::Error;
};

/// A neighbour did not answer before the deadline.
struct TimeoutError : Error {
  using Error::Error;
};

/// The path that was asked for cannot work here. Thrown on all ranks together, so they can all carry on.
struct UnavailableError : Error {
  using Error::Error;
};

}  // namespace halox
