#include "app/model/domain.hpp"

#include <fmt/format.h>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "comm/plan/process_grid.hpp"

namespace halox::app {
namespace {

void check_size(const GridSettings& grid, const Index3& parts) {
  double cells = 1;
  for (int axis = 0; axis < 3; ++axis) {
    cells *= static_cast<double>(grid.cells[axis]) * static_cast<double>(parts[axis]);
  }
  if (cells > limits::cells) {
    grid.cells_place.refuse(fmt::format("{:.3g} cells would fit in no memory; the limit is 2^50, so use fewer", cells));
  }
}

std::optional<Index3> given_process_grid(const Settings& settings, int ranks) {
  const std::optional<Index3>& parts = settings.parallel.process_grid;
  if (!parts) return std::nullopt;
  double product = 1;
  for (const Index count : *parts) product *= static_cast<double>(count);
  if (product != ranks) {
    settings.parallel.process_grid_place.refuse(
        fmt::format("{} makes {} ranks, but there are {}; change one of them (check takes --ranks), or use auto",
                    extents_text(*parts, settings.grid.axes), product, ranks));
  }
  return parts;
}

}  // namespace

Index3 process_grid_for_weak_scaling(int axes, int ranks) {
  Grid cube{.periodic = {true, true, true}};
  std::fill_n(cube.cells.begin(), axes, Index{1} << (axes == 3 ? 20U : 31U));
  return Decomposition(cube, ranks).process_grid().value_or(Index3{});
}

Domain split_domain(const Settings& settings, int ranks, const std::optional<Index3>& stored_cells, bool on_gpu) {
  GridSettings grid = settings.grid;
  if (stored_cells) {
    grid.cells = *stored_cells;
    grid.per_rank = false;
  }
  Mesh mesh{grid.axes, {grid.cells}, {1, 1, 1}, grid.origin};
  for (int axis = 0; axis < grid.axes; ++axis) {
    mesh.grid.periodic[axis] = settings.boundary[axis][0].kind == kernels::BoundaryKind::periodic;
  }
  std::optional<Index3> parts = given_process_grid(settings, ranks);
  try {
    if (grid.per_rank && !parts) parts = process_grid_for_weak_scaling(grid.axes, ranks);
    const Index3 copies = grid.per_rank && parts ? *parts : Index3{1, 1, 1};
    check_size(grid, copies);
    for (int axis = 0; axis < grid.axes; ++axis) {
      mesh.grid.cells[axis] *= copies[axis];
      if (grid.length) mesh.spacing[axis] = (*grid.length)[axis] / static_cast<double>(mesh.grid.cells[axis]);
    }
    if (!parts && (on_gpu || settings.parallel.resources.backend == BackendKind::cuda)) {
      parts = detail::cheapest_process_grid(mesh.grid, ranks, Memory::device);
    }
    return {mesh, parts ? Decomposition(mesh.grid, *parts) : Decomposition(mesh.grid, ranks)};
  } catch (const UsageError& error) {
    (settings.parallel.process_grid ? settings.parallel.process_grid_place : grid.cells_place).refuse(error.what());
  }
}

}  // namespace halox::app
