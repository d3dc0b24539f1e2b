// The kernel that runs a cell program. All threads take the same instruction at once, so no branch parts a warp.
#pragma once

#include "kernels/grid/cuda/tiling.cuh"
#include "kernels/sample/cell_program.hpp"
#include "kernels/sample/setup_functions.hpp"
#include "kernels/stage/formulas/arithmetic.hpp"
#include "kernels/stage/formulas/error_function.hpp"
#include "kernels/stage/formulas/exponentials.hpp"
#include "kernels/stage/formulas/hyperbolic.hpp"
#include "kernels/stage/formulas/trigonometry.hpp"

namespace halox::kernels {

constexpr int interpreter_threads = 128;

struct InterpreterArguments {
  CellProgram program;
  TiledBox box;
  CellProgram::Array target;
  int* all_finite;
};

template <auto Function>
__device__ __forceinline__ double with_its_operands(double a, double b, double c) {
  if constexpr (std::is_invocable_v<decltype(Function), double>) {
    return Function(a);
  } else if constexpr (std::is_invocable_v<decltype(Function), double, double>) {
    return Function(a, b);
  } else {
    return Function(a, b, c);
  }
}

__device__ __forceinline__ double result_of(Opcode opcode, double a, double b, double c) {
  switch (opcode) {
#define TEMPLATE(function) \
  case Opcode::function:   \
    return with_its_operands<portable::function<double>>(a, b, c);
#define FUNCTION(function) \
  case Opcode::function:   \
    return with_its_operands<portable::function>(a, b, c);
    HALOX_OPERATIONS(TEMPLATE, FUNCTION)
#undef TEMPLATE
#undef FUNCTION
    case Opcode::noise:
      return noise(a, b);
    case Opcode::harmonic_mean:
      return harmonic_mean(a, b);
    default:
      return portable::fused(a, b, c);
  }
}

__device__ __forceinline__ Index offset_in(const CellProgram::Array& array, const Index3& cell) {
  return cell[0] + cell[1] * array.row_pitch + cell[2] * array.plane_pitch;
}

/// For an instruction that reads the cell's place or an array.
__device__ __forceinline__ double value_at(const CellProgram& program, const CellInstruction& instruction,
                                           Index3 cell) {
  unroll<3>([&](auto each) {
    constexpr int axis = decltype(each)::value;
    const Index cells = program.grid_cells[axis];
    Index& index = cell[axis] += instruction.operands[axis];
    if (index >= 0 && index < cells) return;
    if (program.periodic[axis]) {
      if (instruction.opcode != Opcode::array) index = wrap(index, cells);  // An array has its own ghosts.
    } else if ((instruction.clamped_axes >> axis & 1U) != 0) {
      index = index < 0 ? 0 : cells - 1;
    }
  });
  if (instruction.opcode == Opcode::cell_number) return static_cast<double>(cell_number(cell, program.grid_cells));
  if (instruction.opcode == Opcode::index) {
    return static_cast<double>(instruction.source == 0 ? cell[0] : (instruction.source == 1 ? cell[1] : cell[2]));
  }
  const CellProgram::Array& array = program.arrays[instruction.source];
  const Index offset = offset_in(array, cell);
  return array.is_single ? reinterpret_cast<const float*>(array.data)[offset]
                         : reinterpret_cast<const double*>(array.data)[offset];
}

static __global__ void __launch_bounds__(interpreter_threads, 4)
    interpret(const __grid_constant__ InterpreterArguments arguments) {
  // A slot's number is known only at run time, so slots cannot be registers.
  extern __shared__ double slots_of_all[];  // NOLINT(*-c-arrays)
  const auto slot = [&](int number) -> double& { return slots_of_all[number * interpreter_threads + threadIdx.x]; };
  const CellProgram& program = arguments.program;
  const CellProgram::Array& target = arguments.target;
  const Column column = arguments.box.column(blockIdx.x, {});
  double value = 0;
#pragma unroll 1
  for (int plane = 0; plane < column.planes; ++plane) {
    const Index3 cell{column.first[0], column.first[1], column.first[2] + plane};
    const int length = plane == 0 || program.varies_along_z ? program.length : 0;
#pragma unroll 1
    for (int n = 0; n < length; ++n) {
      const CellInstruction& instruction = program.instructions[n];
      if (instruction.opcode < Opcode::number) {
        const auto& [a, b, c] = instruction.operands;
        value = result_of(instruction.opcode, slot(a), slot(b), slot(c));
      } else {
        value = instruction.opcode == Opcode::number ? instruction.number : value_at(program, instruction, cell);
      }
      slot(instruction.result) = value;
    }
    if (target.is_single) {
      value = reinterpret_cast<float*>(target.data)[offset_in(target, cell)] = static_cast<float>(value);
    } else {
      reinterpret_cast<double*>(target.data)[offset_in(target, cell)] = value;
    }
    if (!std::isfinite(value)) *arguments.all_finite = 0;
  }
}

}  // namespace halox::kernels
