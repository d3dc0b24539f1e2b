#include "app/io/datasets/axis_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// The axis that the file states for a dimension.
int stated_axis(const Dimension& dimension) {
  const int named = axis_named(dimension.name);
  return named != no_axis ? named : axis_named(dimension.cf_axis);
}

/// The axis that a name such as lon, nx or south_north is mostly used for.
int suggested_axis(const Dimension& dimension) {
  static const std::array<std::vector<std::string>, 3> words{
      split("x nx xc xh xq xt xu xdim lon rlon longitude east easting", ' '),
      split("y ny yc yh yq yt yv ydim lat rlat latitude north northing", ' '),
      split("z nz zc zl zt zdim depth height altitude top", ' ')};
  if (const int stated = stated_axis(dimension); stated != no_axis) return stated;
  const std::vector<std::string> parts = split(lower_case(dimension.name), '_');
  for (int axis = 0; axis < 3; ++axis) {
    if (std::ranges::find_first_of(parts, words[axis]) != parts.end()) return axis;
  }
  return no_axis;
}

/// "(time: 1, y: 6, x: 8)"
std::string shape_text(const std::vector<Dimension>& dimensions) {
  std::vector<std::string> parts;
  for (const Dimension& one : dimensions) {
    parts.push_back(fmt::format("{}{}{}", one.name, one.name.empty() ? "" : ": ", one.extent));
  }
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
    dimension.cf_axis.clear();
    const int axis = axis_named(axes[n]);
    if (dimension.extent != 1 && (axis == no_axis || axis >= mesh.axes || std::ranges::count(axes, axes[n]) > 1)) {
      throw DatasetFault(fmt::format("has {} in axes; give each of {} once", in_quotes(axes[n]),
                                     fmt::join(axis_names.substr(0, mesh.axes), ", ")));
    }
  }
  return dimensions;
}

/// Gives each long dimension the axis that `axis_of` tells, if that is free, and the others the rest with x last.
AxisMap assign_axes(const std::vector<Dimension>& dimensions, std::set<int, std::greater<>> free_axes, const Mesh& mesh,
                    int (*axis_of)(const Dimension&)) {
  AxisMap map = long_dimensions(dimensions);
  for (int axis = 2; axis >= 0; --axis) {
    for (MappedDimension& one : map) {
      const int on_the_grid = axis == 2 && mesh.axes == 2 ? 1 : axis;  // A vertical section.
      if (axis_of(dimensions[one.dimension]) == axis && free_axes.erase(on_the_grid) > 0) one.axis = on_the_grid;
    }
  }
  for (MappedDimension& one : map) {
    if (one.axis == no_axis) one.axis = free_axes.extract(free_axes.begin()).value();
  }
  return map;
}

/// Why the file's own names and shape do not settle the order; empty if they do.
std::string doubt_about(const DatasetDescription& dataset, const AxisMap& map, const AxisMap& suggested,
                        const Mesh& mesh) {
  std::set<Index> extents;
  std::set<int> stated;
  for (const MappedDimension& one : map) {
    extents.insert(dataset.dimensions[one.dimension].extent);
    stated.insert(stated_axis(dataset.dimensions[one.dimension]));
  }
  if (dataset.is_from_matlab && extents.size() < map.size()) return "comes from MATLAB, which reverses an array's axes";
  if (!std::ranges::equal(map, suggested, {}, &MappedDimension::axis, &MappedDimension::axis)) {
    return "its names suggest another order than the usual one, with x last";
  }
  return mesh.axes == 2 && stated == std::set{1, 2} ? "has y and z, and the grid x and y" : "";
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
  std::set<int, std::greater<>> free_axes;
  for (int axis = 0; axis < mesh.axes; ++axis) {
    if (mesh.grid.cells[axis] > 1) free_axes.insert(axis);
  }
  if (dimensions.empty() || long_dimensions(dimensions).size() != free_axes.size()) refuse_shape(dimensions, mesh);

  AxisMap map = assign_axes(dimensions, free_axes, mesh, stated_axis);
  const AxisMap suggested = assign_axes(dimensions, free_axes, mesh, suggested_axis);
  if (const std::string doubt = axes.empty() ? doubt_about(dataset, map, suggested, mesh) : ""; !doubt.empty()) {
    std::string order;
    for (const MappedDimension& one : suggested) order += axis_names[one.axis];
    throw DatasetFault(fmt::format("is shaped {} and {}; name its axes in stored order, as in axes: [{}]",
                                   shape_text(dimensions), doubt, fmt::join(order, ", ")));
  }
  for (MappedDimension& one : map) {
    if (dimensions[one.dimension].extent != mesh.grid.cells[one.axis]) refuse_shape(dimensions, mesh);
    const Dimension& as_stored = dataset.dimensions[one.dimension];
    one.is_reversed = as_stored.step < 0 && suggested_axis(as_stored) != no_axis;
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

std::vector<double> intervals_of(const DatasetDescription& dataset) {
  if (dataset.trace_interval) return {*dataset.trace_interval};
  for (const Dimension& one : dataset.dimensions) {
    const std::string name = lower_case(one.name);
    const bool is_time = name == "t" || name == "time" || lower_case(one.cf_axis) == "t";
    const bool only_counts = one.units.empty() && one.step == 1;
    if (!is_time || one.step <= 0 || only_counts) continue;
    for (const auto& [unit, seconds] : {std::pair{"ms", 1e-3},
                                        {"milli", 1e-3},
                                        {"us", 1e-6},
                                        {"micro", 1e-6},
                                        {"ns", 1e-9},
                                        {"nano", 1e-9},
                                        {"min", 60.0},
                                        {"h", 3600.0},
                                        {"d", 86400.0}}) {
      if (one.units.starts_with(unit)) return {one.step * seconds, one.step};
    }
    return {one.step};
  }
  return {};
}

}  // namespace halox::app
