#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>

namespace halox::app {

enum class Status { done = 0, failed = 1, bad_input = 2, not_validated = 3, stopped = 75 };

/// An end that all ranks reach together, so that one of them reports it and all leave in good order. Any other
/// exception is taken to be one rank's alone, and aborts the job.
struct Failure : std::runtime_error {
  Failure(Status status, const std::string& message) : std::runtime_error(message), status(status) {}

  Status status;
};

inline Failure bad_input(const std::string& message) { return {Status::bad_input, message}; }

inline void print_error(const std::string& message) { std::fputs(("halox: error: " + message + "\n").c_str(), stderr); }
inline void print_warning(const std::string& message) {
  std::fputs(("halox: warning: " + message + "\n").c_str(), stderr);
}

}  // namespace halox::app
