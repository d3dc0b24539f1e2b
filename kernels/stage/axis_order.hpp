// Both back ends march along z. A two-axis grid is given to them in that sweep order, with y and z swapped, so that its
// rows become planes.
#pragma once

#include <utility>

#include "kernels/stage/backend.hpp"

namespace halox::kernels {

template <class PerAxis>
  requires(std::tuple_size<PerAxis>::value == 3)
constexpr PerAxis in_sweep_order(PerAxis per_axis, int axes) {
  if (axes == 2) std::swap(per_axis[1], per_axis[2]);
  return per_axis;
}

constexpr Box in_sweep_order(const Box& box, int axes) {
  return {in_sweep_order(box.lo, axes), in_sweep_order(box.hi, axes)};
}

constexpr HollowBox in_sweep_order(const HollowBox& cells, int axes) {
  return {in_sweep_order(cells.box, axes), in_sweep_order(cells.hole, axes)};
}

constexpr Halo in_sweep_order(const Halo& halo, int axes) {
  return {in_sweep_order(halo.low, axes), in_sweep_order(halo.high, axes), halo.corners};
}

constexpr Geometry in_sweep_order(const Geometry& geometry, int axes) {
  return {in_sweep_order(geometry.cells, axes), in_sweep_order(geometry.boundaries, axes),
          in_sweep_order(geometry.reach, axes), in_sweep_order(geometry.varies, axes)};
}

template <class T>
constexpr CellTable<T> in_sweep_order(const CellTable<T>& table, int axes) {
  return {table.data, in_sweep_order(table.first, axes), in_sweep_order(table.stride, axes), table.row_length};
}

inline Layout in_sweep_order(Layout layout, int axes) {
  layout.block = in_sweep_order(layout.block, axes);
  layout.shape.box = in_sweep_order(layout.shape.box, axes);
  if (axes == 2) layout.shape.plane_pitch = layout.shape.row_pitch;
  return layout;
}

inline System in_sweep_order(System system) {
  const auto turn = [&](auto& item) { item = in_sweep_order(item, system.axes); };
  for (SystemField& field : system.fields) turn(field.geometry);
  for (Stage& stage : system.stages) {
    turn(stage.reach);
    for (FieldRead& read : stage.reads) turn(read.reach);
    for (Instruction& instruction : stage.instructions) turn(instruction.offset);
  }
  return system;
}

/// A prebuilt stage's stencil keeps its own axes; its kernel turns each offset as it reads it.
template <class T>
Scheme<T> in_sweep_order(Scheme<T> scheme) {
  const auto turn = [&](auto& item) { item = in_sweep_order(item, scheme.system->axes); };
  turn(scheme.geometry);
  turn(scheme.layout);

  for (BoundaryTables<T>& tables : scheme.boundaries) {
    turn(tables);
    for (auto& sides : tables) std::ranges::for_each(sides, turn);
  }
  for (CellTable<T>& table : scheme.tables) turn(table);
  for (PointCells& cells : scheme.sources) {
    for (PointCell& point : cells) turn(point.cell);
  }
  for (PointCell& point : scheme.receivers) turn(point.cell);
  scheme.system = std::make_shared<const System>(in_sweep_order(*scheme.system));
  return scheme;
}

}  // namespace halox::kernels
