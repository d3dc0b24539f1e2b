// Gets a system's stages compiled: from the cache, or else by a compiler. One rank does so for all.
#pragma once

#include "app/codegen/cache.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

/// An instruction set of the CPU, or a GPU's compute capability.
struct Target {
  std::string instruction_set{};
  int capability = 0;

  [[nodiscard]] std::string name() const;
};

struct Stages {
  std::shared_ptr<const kernels::StageCode> code{};  ///< Null where there is none; the origin then says why.
  StageOrigin origin{};
};

Stages stages_for(const Problem& problem, const Target& target, StageCache& cache);

/// Collective. The CPU falls back to the evaluator, unless `compiles` demands otherwise.
Stages stages_for(const Job& job, const Problem& problem, const Resources& resources, std::optional<bool> compiles);

/// For a warning, or an error.
std::string cache_advice(const StageCache& cache);

}  // namespace halox::app
