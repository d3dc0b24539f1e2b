#include "comm/plan/array_layout.hpp"

#include "comm/plan/dimensions.hpp"

namespace halox::detail {
namespace {

using Layout = Components::Layout;

ArrayLayout layout_of_view(const ArrayShape& shape, const Components& components, Index element_bytes,
                           const std::string& title) {
  if (components.layout == Layout::along_an_axis) {
    throw UsageError(title + " has no axis for components; give them as Components::interleaved() or planar()");
  }
  if (components.count < 1) {
    throw UsageError(title + " cannot have " + std::to_string(components.count) + " components");
  }
  const auto [nx, ny, nz] = shape.box.extents();
  if ((ny > 1 && shape.row_pitch < nx) || (nz > 1 && shape.plane_pitch < shape.row_pitch * (ny - 1) + nx)) {
    throw UsageError("the rows or planes of " + title + " overlap; pitches count elements");
  }
  const bool is_interleaved = components.layout == Layout::interleaved;
  const Index cell = element_bytes * (is_interleaved ? components.count : 1);
  const Index whole = std::max({nx, shape.row_pitch * ny, shape.plane_pitch * nz});
  return {shape.box,
          components.count,
          {cell, cell * shape.row_pitch, cell * shape.plane_pitch, element_bytes * (is_interleaved ? 1 : whole)}};
}

ArrayLayout layout_of_vector(const Field& array, const Box& cells, const Components& components,
                             const std::string& title) {
  ArrayLayout layout = layout_of_view(ArrayShape::dense(cells), components, array.element_bytes, title);
  if (array.axes.extents[0] != cells.volume() * components.count) {
    throw UsageError(title + " has " + std::to_string(array.axes.extents[0]) + " elements, and needs " +
                     dimensions(cells.extents()) +
                     (components.count > 1 ? " times " + std::to_string(components.count) + " components" : "") +
                     "; check its size, its ghosts and its components");
  }
  for (Index& stride : layout.strides) stride *= array.axes.strides[0];
  return layout;
}

/// `fourth` is the array's axis that becomes the fourth, if any does. The others keep their order.
ArrayLayout layout_of_axes(const Field& array, std::optional<int> fourth, const std::string& title) {
  const auto& [count, extents, strides] = array.axes;
  const std::string has_axes = title + " has " + std::to_string(count) + " axes";
  if (count > (fourth ? 4 : 3)) throw UsageError(has_axes + "; it may have three, and one more that counts components");
  if (fourth && (*fourth < -count || *fourth >= count)) {
    throw UsageError(has_axes + ", so it has no axis " + std::to_string(*fourth));
  }
  ArrayLayout layout{Box::around({}), 1};
  for (int axis = 0, next = 0; axis < count; ++axis) {
    const int place = fourth && axis == (*fourth + count) % count ? fourth_axis : next++;
    (place == fourth_axis ? layout.fourth_extent : layout.box.hi[place]) = extents[axis];
    layout.strides[place] = strides[axis] * array.element_bytes;
  }
  for (int axis = 0; axis < 4; ++axis) {
    if (!layout.empty() && layout.extent(axis) > 1 && layout.strides[axis] < 1) {
      throw UsageError(title + " is broadcast, or runs backwards; give it memory of its own");
    }
  }
  return layout;
}

void refuse_counted_components(const Components& components, const std::string& title) {
  if (components.layout == Layout::interleaved || components.layout == Layout::planar) {
    throw UsageError(title + " has axes of its own, so its components must lie along one of those");
  }
}

}  // namespace

AxisOrder order_in_memory(const ArrayLayout& layout) {
  AxisOrder order{0, 1, 2, fourth_axis};
  std::ranges::stable_sort(order, {},
                           [&](int axis) { return std::pair(layout.extent(axis) <= 1, layout.strides[axis]); });
  return order;
}

ArrayLayout layout_on_grid(const Field& array, const Box& stored, const Components& components,
                           const std::string& title) {
  if (array.axes.count == 0) return layout_of_view(array.shape, components, array.element_bytes, title);
  if (array.axes.count == 1) return layout_of_vector(array, stored, components, title);
  refuse_counted_components(components, title);
  const bool has_components = components.layout == Layout::along_an_axis;
  ArrayLayout layout = layout_of_axes(array, has_components ? std::optional(components.axis) : std::nullopt, title);
  if (layout.box.extents() != stored.extents()) {
    throw UsageError(title + " has " + dimensions(layout.box.extents()) + " cells, and its block and ghosts are " +
                     dimensions(stored.extents()) + "; check its extents, its ghosts and its components");
  }
  if (layout.fourth_extent == 0) throw UsageError(title + " has no components; it needs one or more");
  layout.box = stored;
  return layout;
}

ArrayLayout layout_in_list(const IndexedField& field, const std::string& title) {
  const Field& array = field.field;
  const Index entries = std::ssize(field.ids);
  if (field.components.layout == Layout::along_an_axis) {
    throw UsageError(title +
                     " is an index list; name the axis of its entries in `entry_axis`, and not that of its components");
  }
  if (array.axes.count <= 1) {
    const Box line{{}, {entries, 1, 1}};
    if (array.axes.count == 0 && array.shape.box.extents() != line.extents()) {
      throw UsageError(title + " is a view of " + dimensions(array.shape.box.extents()) + " cells, and has " +
                       std::to_string(entries) + " ids; give it a cell along x for each");
    }
    const ArrayLayout flat = layout_on_grid(array, line, field.components, title);
    return {{{}, {flat.fourth_extent, 1, 1}}, entries, {flat.strides[fourth_axis], 0, 0, flat.strides[0]}};
  }
  refuse_counted_components(field.components, title);
  const ArrayLayout layout = layout_of_axes(array, field.entry_axis, title);
  if (layout.fourth_extent != entries) {
    throw UsageError(title + " has " + std::to_string(layout.fourth_extent) + " entries, and " +
                     std::to_string(entries) + " ids; give an id for each entry");
  }
  return layout;
}

}  // namespace halox::detail
