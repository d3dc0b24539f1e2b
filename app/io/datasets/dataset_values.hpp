// A dataset's values by the cells of the grid. A rank reads those that it needs once, and holds them, so that a run
// does not depend on the file from then on.
#pragma once

#include <functional>
#include <variant>

#include "app/input/datasets.hpp"
#include "app/io/datasets/axis_map.hpp"

namespace halox::app {

/// All calls throw DatasetFault, as for a cell that has no finite value.
class DatasetValues {
 public:
  /// `mesh` is not used for a series.
  DatasetValues(const InputDataset& named, const Mesh& mesh);

  /// That of a series has its steps along x.
  [[nodiscard]] const Mesh& mesh() const { return mesh_; }
  [[nodiscard]] const DatasetDescription& description() const { return description_; }
  [[nodiscard]] Index bytes_per_cell() const { return description_.encoding.is_single ? 4 : 8; }

  /// Reads `cells` of the grid, and keeps them if asked to. The checksums of a box's parts add up to its own.
  std::uint64_t scan(const Box& cells, bool keeps);
  /// Also keeps all that read() needs for `cells`, and closes the file.
  void hold(const Box& cells);

  /// Any cells: those of a periodic image are read from the grid, and those beyond a boundary copy the nearest.
  void read(const View<double>& wanted) const;

 private:
  struct Piece {
    Box cells;
    std::variant<std::vector<float>, std::vector<double>> values;
  };

  /// Visits each part of `box` that lies in one image or beyond one boundary, with the cells of the grid that it shows.
  void for_each_image(const Box& box, const std::function<void(const Box& part, const Box& in_grid)>& visit) const;
  /// These two fill a dense array of cells of the grid.
  void read_from_file(const View<double>& values) const;
  void read_in_grid(const View<double>& values) const;
  [[noreturn]] void refuse(const Index3& cell, double number) const;

  std::unique_ptr<StoredDataset> file_;
  DatasetDescription description_;
  bool is_a_series_;
  AxisMap map_;
  Mesh mesh_;
  std::vector<Piece> pieces_;  ///< No two share a cell.
};

}  // namespace halox::app
