#include "app/solver/strategy.hpp"

namespace halox::app {
namespace {

std::array<Index, 2> cpu_tile(int axes, Index cell_bytes) {
  constexpr Index row_bytes = 4096;
  return axes == 3 ? std::array<Index, 2>{row_bytes / cell_bytes, 64}
                   : std::array<Index, 2>{4 * row_bytes / cell_bytes, 1};
}

}  // namespace

Strategy model_strategy(const Settings& settings, const Problem& problem, const Resources& resources) {
  const bool on_gpu = resources.backend == BackendKind::cuda;
  const Index cell_bytes = settings.grid.cell_bytes();
  const Index bytes = 2 * problem.decomposition.block(0).volume() * cell_bytes * std::ssize(settings.fields);
  const Index cache = resources.threads * (resources.caches.level2 + resources.caches.level3);

  // Within a node the CPUs do the copying themselves, so there is nothing to hide behind the interior.
  Strategy strategy{.tuning = {.depth = settings.exchange.depth.value_or(1),
                               .threads = resources.threads,
                               .tile = settings.parallel.tile.value_or(
                                   on_gpu ? std::array<Index, 2>{64, 4} : cpu_tile(problem.mesh.axes, cell_bytes)),
                               .streaming = bytes > cache,
                               .instruction_set = settings.parallel.instruction_set},
                    .overlap = settings.exchange.overlap.value_or(on_gpu || resources.spans_nodes),
                    .exchange = settings.exchange.options};
  strategy.exchange.memory = on_gpu ? Memory::device : Memory::host;
  strategy.exchange.threads = resources.threads;
  return strategy;
}

}  // namespace halox::app
