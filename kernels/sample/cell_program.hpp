// A formula of a run file as a list of instructions, which a GPU interprets in each cell. That needs no compiler at run
// time, and is fast enough for what is evaluated once.
#pragma once

#include <cstdint>

#include "halox/view.hpp"
#include "kernels/stage/operation_list.hpp"

namespace halox::kernels {

#define HALOX_NAME(function) function,
enum class Opcode : std::uint8_t {
  HALOX_OPERATIONS(HALOX_NAME, HALOX_NAME) fused,
  noise,
  harmonic_mean,
  // These have no operands.
  number,
  index,        ///< Of the cell, along the axis `source`.
  cell_number,  ///< In the whole grid.
  array,        ///< The cell's value in the array `source`.
};
#undef HALOX_NAME

struct CellInstruction {
  Opcode opcode = Opcode::number;
  std::uint8_t result = 0;  ///< The slot that gets it.
  std::uint8_t source = 0;
  std::uint8_t clamped_axes = 0;  ///< A bit for each axis on which a cell beyond a boundary stands for the nearest one.
  std::array<std::int8_t, 3> operands{};  ///< Slots; or for an opcode without operands, the offset to its cell.
  double number = 0;
};

/// It is a kernel's argument, and those hold 4 KiB.
struct CellProgram {
  static constexpr int most_instructions = 160;
  static constexpr int most_arrays = 12;
  static constexpr int most_slots = 40;

  struct Array {
    std::byte* data = nullptr;  ///< Where the cell (0, 0, 0) would be.
    Index row_pitch = 0;
    Index plane_pitch = 0;
    bool is_single = false;
  };

  Index3 grid_cells{};
  std::array<bool, 3> periodic{};
  int length = 0;  ///< The last instruction gives the value.
  int slots = 0;
  bool varies_along_z = false;
  std::array<CellInstruction, most_instructions> instructions{};
  std::array<Array, most_arrays> arrays{};

  /// For one of floats or doubles.
  static Array array_of(const Field& field) {
    return {field.data + field.shape.offset({}) * field.element_bytes, field.shape.row_pitch, field.shape.plane_pitch,
            field.element_bytes == sizeof(float)};
  }
};

}  // namespace halox::kernels
