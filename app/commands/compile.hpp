// `halox compile`: fills the cache with a system's stages, for nodes that have no compiler.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct CompileRequest {
  RunFile file{};
  int ranks = 1;
  std::vector<int> capabilities{};  ///< Of GPUs. Without any, it compiles for the CPU.
  bool prints_source = false;
  std::filesystem::path report{};
  bool quiet = false;
};

void compile(const CompileRequest& request);

}  // namespace halox::app
