// What each instruction does, by NVIDIA's "Parallel Thread Execution ISA". Each family is a file of this folder.
#pragma once

#include <string_view>

#include "tests/emulator/ptx/program.hpp"

namespace emulator::ptx {

/// "add.rn.f64" is the operation "add.rn" on the type "f64".
struct Opcode {
  std::string_view operation;
  std::string_view type;
};

/// Completes an instruction whose operands are decoded. Returns why it cannot, or nothing.
std::string choose_handler(std::string_view opcode, Instruction& instruction, const Program& program);

void trap(Warp& warp, const Instruction& instruction, Mask lanes);

// These return null for what is not theirs, and for any modifier or form of operands that they do not know.
Handler bit_handler(const Opcode& opcode, const Instruction& instruction);
Handler comparison_handler(const Opcode& opcode, const Instruction& instruction);
Handler conversion_handler(const Opcode& opcode, const Instruction& instruction);
Handler float_handler(const Opcode& opcode, const Instruction& instruction);
Handler integer_handler(const Opcode& opcode, const Instruction& instruction);
Handler move_handler(const Opcode& opcode, const Instruction& instruction);
Handler async_copy_handler(const Opcode& opcode, Instruction& instruction, const Program& program);
/// Sets the instruction's space.
Handler memory_handler(const Opcode& opcode, Instruction& instruction);
/// Sets the instruction's flow.
Handler warp_handler(const Opcode& opcode, Instruction& instruction);

}  // namespace emulator::ptx
