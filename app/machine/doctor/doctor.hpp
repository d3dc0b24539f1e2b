// halox doctor: which transfers work with this MPI, and how to fix those that don't.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace halox::app {

struct DoctorRequest {
  std::filesystem::path report{};
  bool quiet = false;
  std::string launcher{};  ///< Empty for the default.
  double check_seconds = 10;
  std::vector<std::string> required{};  ///< Each is CHECK:MEMORY.
};

/// Throws a Failure if a required check or every exchange method fails.
void doctor(const DoctorRequest& request);

}  // namespace halox::app
