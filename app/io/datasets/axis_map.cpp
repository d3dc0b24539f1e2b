#include "app/io/datasets/axis_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

constexpr int no_axis = -1;

int axis_named(const std::string& name) {
  const std::size_t axis = name.size() == 1 ? axis_names.find(lower_case(name)) : std::string::npos;
  return axis == std::string::npos ? no_axis : static_cast<int>(axis);
}

/// "(time: 1, y: 6, x: 8)"
std::string shape_text(const std::vector<Dimension>& dimensions) {
  std::vector<std::string> parts;
  for (const Dimension& one : dimensions)
    parts.push_back(fmt::format("{}{}{}", one.name, one.name.empty() ? "" : ": ", one.extent));
  return fmt::format("({})", fmt::join(parts, ", "));
}

AxisMap long_dimensions(const std::vector<Dimension>& dimensions) {
  AxisMap map;
  for (std::size_t n = 0; n < dimensions.size(); ++n) {
    if (dimensions[n].extent != 1) map.push_back({n, no_axis});
  }
  return map;
}

std::vector<Dimension> renamed(std::vector<Dimension> dimensions, const std::vector<std::string>& axes,
                               const Mesh& mesh) {
  const AxisMap long_ones = long_dimensions(dimensions);
  if (axes.size() != dimensions.size() && axes.size() != long_ones.size()) {
    throw DatasetFault(fmt::format("is shaped {}, and axes has {}; give one for each", shape_text(dimensions),
                                   counted(std::ssize(axes), "name")));
  }
  for (std::size_t n = 0; n < axes.size(); ++n) {
    Dimension& dimension = dimensions[axes.size() == dimensions.size() ? n : long_ones[n].dimension];
    dimension.name = axes[n];
    const int axis = axis_named(axes[n]);
    if (dimension.extent != 1 && (axis == no_axis || axis >= mesh.axes || std::ranges::count(axes, axes[n]) > 1)) {
      throw DatasetFault(fmt::format("has {} in axes; give each of {} once", in_quotes(axes[n]),
                                     fmt::join(axis_names.substr(0, mesh.axes), ", ")));
    }
  }
  return dimensions;
}

/// Why the file's own names and shape do not settle the order; empty if they do.
std::string doubt_about(const DatasetDescription& dataset, const AxisMap& map, const Mesh& mesh) {
  std::set<Index> extents;
  std::map<std::string, int> axis_by_name;
  for (const MappedDimension& one : map) {
    extents.insert(dataset.dimensions[one.dimension].extent);
    axis_by_name[lower_case(dataset.dimensions[one.dimension].name).substr(0, 3)] = one.axis;
  }
  const auto has = [&](const char* name) { return axis_by_name.contains(name); };
  if (dataset.is_from_matlab && extents.size() < map.size()) return "comes from MATLAB, which reverses an array's axes";
  if (has("lon") && has("lat") && axis_by_name["lon"] > axis_by_name["lat"]) return "has longitude before latitude";
  return mesh.axes == 2 && has("y") && has("z") ? "has y and z, and the grid x and y" : "";
}

[[noreturn]] void refuse_shape(const std::vector<Dimension>& dimensions, const Mesh& mesh) {
  const std::vector<Index> wanted(mesh.grid.cells.rend() - mesh.axes, mesh.grid.cells.rend());
  std::multiset<Index> theirs;
  std::multiset<Index> ours(wanted.begin(), wanted.end());
  for (const Dimension& dimension : dimensions) theirs.insert(dimension.extent);
  theirs.erase(1);
  ours.erase(1);
  const char* fix =
      theirs.size() > ours.size() ? "keep one record or slice of it, or change grid.cells" : "change it or grid.cells";
  if (theirs == ours) fix = "transpose it, or name its axes in stored order, as in axes: [x, y]";
  throw DatasetFault(fmt::format("is shaped {}, and the grid needs ({}), with x last; {}", shape_text(dimensions),
                                 fmt::join(wanted, ", "), fix));
}

}  // namespace

AxisMap map_to_grid(const DatasetDescription& dataset, const std::vector<std::string>& axes, const Mesh& mesh) {
  const std::vector<Dimension> dimensions = axes.empty() ? dataset.dimensions : renamed(dataset.dimensions, axes, mesh);
  AxisMap map = long_dimensions(dimensions);
  std::set<int, std::greater<>> free_axes;
  for (int axis = 0; axis < mesh.axes; ++axis) {
    if (mesh.grid.cells[axis] > 1) free_axes.insert(axis);
  }
  if (dimensions.empty() || map.size() != free_axes.size()) refuse_shape(dimensions, mesh);

  for (MappedDimension& one : map) {
    const int named = axis_named(dimensions[one.dimension].name);
    if (free_axes.erase(named) > 0) one.axis = named;
  }
  for (MappedDimension& one : map) {
    if (one.axis == no_axis) one.axis = free_axes.extract(free_axes.begin()).value();
    const Dimension& as_stored = dataset.dimensions[one.dimension];
    one.is_reversed = as_stored.descends && axis_named(as_stored.name) != no_axis;
  }
  if (const std::string doubt = axes.empty() ? doubt_about(dataset, map, mesh) : ""; !doubt.empty()) {
    throw DatasetFault(fmt::format("is shaped {} and {}; name its axes in that order, as in axes: [{}]",
                                   shape_text(dimensions), doubt, mesh.axes == 3 ? "z, y, x" : "y, x"));
  }
  for (const MappedDimension& one : map) {
    if (dimensions[one.dimension].extent != mesh.grid.cells[one.axis]) refuse_shape(dimensions, mesh);
  }
  return map;
}

AxisMap map_to_steps(const DatasetDescription& dataset) {
  AxisMap map = long_dimensions(dataset.dimensions);
  if (dataset.dimensions.empty() || map.size() > 1 ||
      (!map.empty() && dataset.dimensions[map[0].dimension].extent > limits::trace_values)) {
    throw DatasetFault(fmt::format("is shaped {}; give a source one axis, with a value for each step, up to 2^27",
                                   shape_text(dataset.dimensions)));
  }
  for (MappedDimension& one : map) one.axis = 0;
  return map;
}

}  // namespace halox::app
