// `{file, dataset, axes}` in a run file. Nothing is opened here; app/io/datasets/input_datasets.hpp does that.
#pragma once

#include "app/input/value.hpp"

namespace halox::app {

struct InputDataset : GridData {
  std::filesystem::path file;
  std::string name;
  std::vector<std::string> axes;  ///< In stored order, where the run file names them.
  Place place;
  bool is_a_series = false;  ///< It has a value for each step, rather than for each cell.

  // Set, with `read`, when it is opened.
  std::uint64_t checksum = 0;
  Index bytes_per_cell = 0;  ///< That a rank holds of it; 0 where another entry has named the same dataset.
  std::shared_ptr<const std::vector<double>> series;
  std::vector<double> intervals;  ///< Between the values of a series, in each unit that its file allows.
};

/// Collects those that a run file names.
struct DatasetList {
  std::filesystem::path folder;  ///< The run file's.
  std::vector<std::shared_ptr<InputDataset>>& found;

  /// Null after an error.
  std::shared_ptr<InputDataset> read(const Value& map);
  /// A formula, or a dataset of the grid's shape.
  Formula cell_values(const Value& value, const Scope& scope);
};

/// Whether `value` is meant as a dataset. Other maps are formulas that YAML has misread.
bool names_a_dataset(const Value& value);

}  // namespace halox::app
