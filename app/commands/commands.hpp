// The commands. Each returns the exit status, or throws a Failure before it has started MPI.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct Arguments {
  RunFile file;
  std::filesystem::path report{};
  bool quiet = false;
  bool restart = false;  ///< For run, as is the next.
  bool overwrite = false;
  int ranks = 1;           ///< For check.
  std::string launcher{};  ///< For doctor, as is the next.
  double check_seconds = 10;
  std::vector<Index> edges{16, 32, 64, 128, 256};  ///< For bench.
};

/// Fails now if a file that the flags name could not be written at the end, or is the run file.
void check_outputs(const Arguments& arguments);

int run_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int bench_command(const Arguments& arguments);

}  // namespace halox::app
