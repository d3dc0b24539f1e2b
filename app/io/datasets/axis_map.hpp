// Which dimension of a dataset runs along which axis of the grid.
#pragma once

#include "app/common/mesh.hpp"
#include "app/io/datasets/stored_dataset.hpp"

namespace halox::app {

/// A dimension that is longer than 1. The others, such as a single time record, stand for no axis.
struct MappedDimension {
  std::size_t dimension = 0;
  int axis = 0;
  bool is_reversed = false;
};

/// Slowest first.
using AxisMap = std::vector<MappedDimension>;

// Both throw DatasetFault for a shape that does not fit, or that could fit in two ways.

/// `axes` are the run file's names for the dimensions, if it has any.
AxisMap map_to_grid(const DatasetDescription& dataset, const std::vector<std::string>& axes, const Mesh& mesh);
/// For a series, whose steps are taken as cells along x.
AxisMap map_to_steps(const DatasetDescription& dataset);

/// The time between a series' values, if its file tells: in seconds, and in the file's unit if that differs.
std::vector<double> intervals_of(const DatasetDescription& dataset);

}  // namespace halox::app
