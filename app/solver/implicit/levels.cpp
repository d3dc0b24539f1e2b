#include "app/solver/implicit/levels.hpp"

namespace halox::app {
namespace {

/// Jacobi smooths only along the axes of strong coupling, which are those with the shortest cells. Others must wait.
Index3 ratios_for(const LevelGrid& level, const Mesh& mesh) {
  constexpr double most_uneven = 1.42;
  const auto length = [&](int axis) { return mesh.spacing[axis] * static_cast<double>(level.width[axis]); };
  double shortest = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    if (level.grid.cells[axis] > 1) shortest = std::min(shortest, length(axis));
  }
  Index3 ratios{};
  for (int axis = 0; axis < 3; ++axis) {
    ratios[axis] = level.grid.cells[axis] > 1 && length(axis) <= most_uneven * shortest ? 2 : 1;
  }
  return ratios;
}

LevelGrid coarser_than(LevelGrid level) {
  for (int axis = 0; axis < 3; ++axis) {
    const Index ratio = level.to_next.ratio[axis];
    for (Index* index : {&level.grid.cells[axis], &level.block.lo[axis], &level.block.hi[axis]}) {
      *index = kernels::divide_up(*index, ratio);
    }
    level.width[axis] *= ratio;
  }
  if (level.block.empty()) level.block = {};
  return level;
}

}  // namespace

Box LevelGrid::around(Index low, Index high) const {
  if (block.empty()) return {};
  Box cells = block.grown(Halo::uniform(low, axes).low, Halo::uniform(high, axes).high);
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid.periodic[axis]) cells = cells.intersect(cells.with_range(axis, 0, grid.cells[axis]));
  }
  return cells;
}

Box LevelGrid::stored(Index halo) const {
  return block.empty() ? Box::around({}) : Halo::uniform(1, axes).around(around(halo - 1));
}

std::vector<LevelGrid> levels_of(const Problem& problem, int rank) {
  std::vector<LevelGrid> levels{
      {.axes = problem.mesh.axes, .grid = problem.mesh.grid, .block = problem.decomposition.block(rank)}};
  while (true) {
    LevelGrid& last = levels.back();
    for (int axis = 0; axis < 3; ++axis) {
      last.grid.periodic[axis] = last.grid.periodic[axis] && last.grid.cells[axis] > 1;
    }
    if (!problem.solver->uses_multigrid || last.grid.cells == Index3{1, 1, 1}) return levels;
    last.to_next = {last.grid.cells, ratios_for(last, problem.mesh)};
    levels.push_back(coarser_than(last));
  }
}

}  // namespace halox::app
