#include "app/io/storage/slice.hpp"

namespace halox::app {

Raster slice_of(const Job& job, const Problem& problem, const FieldView& field, const std::optional<Plane>& wanted) {
  constexpr double longer_side = 640;
  constexpr double shortest_side = 48;
  const Mesh& mesh = problem.mesh;
  const Index3& cells = mesh.grid.cells;
  const Plane plane = wanted.value_or(Plane{2, cells[2] / 2});
  const int across = plane.axis == 0 ? 1 : 0;
  const int up = plane.axis == 2 ? 1 : 2;
  const auto length = [&](int axis) { return static_cast<double>(cells[axis]) * mesh.spacing[axis]; };
  const double aspect = mesh.axes == 1 ? 0 : length(up) / length(across);
  const auto side = [&](double share) {
    return static_cast<int>(std::clamp(longer_side * share, shortest_side, longer_side));
  };
  Raster raster{side(aspect > 1 ? 1 / aspect : 1), side(aspect)};
  raster.values.resize(static_cast<std::size_t>(raster.width) * raster.height);

  const Box block = problem.decomposition.block(job.rank());
  const auto cell_at = [](Index pixel, Index pixels, Index count) { return (2 * pixel + 1) * count / (2 * pixels); };
  const bool reads_whole_rows = block.extent(across) <= Index{1} << 16U;
  std::vector<double> row(reads_whole_rows ? block.extent(across) : 0);
  for (int y = 0; y < raster.height; ++y) {
    Index3 cell = block.lo;
    cell[up] = cell_at(raster.height - 1 - y, raster.height, cells[up]);
    cell[plane.axis] = plane.index;
    if (!block.contains(cell)) continue;
    if (reads_whole_rows) {
      field.read(
          {row.data(), ArrayShape::dense(Box::around(cell).with_range(across, block.lo[across], block.hi[across]))});
    }
    for (int x = 0; x < raster.width; ++x) {
      cell[across] = cell_at(x, raster.width, cells[across]);
      double& pixel = raster.values[y * raster.width + x];
      if (!block.contains(cell)) continue;
      if (reads_whole_rows) {
        pixel = row[cell[across] - block.lo[across]];
      } else {
        field.read({&pixel, ArrayShape::dense(Box::around(cell))});
      }
    }
  }
  job.add_up(std::span(raster.values));  // Each pixel is zero on all ranks but one.
  return raster;
}

}  // namespace halox::app
