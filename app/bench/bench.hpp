// halox bench: ranks every usable method and buffer kind, for the exchange alone and inside whole steps.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct BenchRequest {
  RunFile file;  ///< Without a path, a heat problem.
  std::filesystem::path report{};
  bool quiet = false;
  std::vector<Index> edges{16, 32, 64, 128, 256};
};

/// Starts MPI, and returns the exit status.
int bench(const BenchRequest& request);

}  // namespace halox::app
