// halox doctor: which transfers work with this MPI, and how to fix those that don't.
#pragma once

#include <filesystem>
#include <string>

namespace halox::app {

struct DoctorRequest {
  std::filesystem::path report{};
  bool quiet = false;
  std::string launcher{};  ///< Empty for the default.
  double check_seconds = 10;
};

/// Throws a Failure if no exchange method works.
void doctor(const DoctorRequest& request);

}  // namespace halox::app
