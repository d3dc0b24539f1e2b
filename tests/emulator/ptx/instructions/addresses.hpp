// From the addresses of a warp's access to the bytes that they mean, checked.
#pragma once

#include "tests/emulator/ptx/warp.hpp"

namespace emulator::ptx {

/// A generic address is a global one, or has another space in its top byte.
constexpr u64 generic_base(Space space) { return static_cast<u64>(space) << 56U; }

enum class Access { read, write };

struct Address {
  Operand base;
  u64 offset;
  Space space;
};

/// Throws Fault unless each lane's `size` bytes are aligned and lie within one allocation. Idle lanes get scratch
/// memory, so that the caller needs no branch.
Places locate(Warp& warp, const Instruction& instruction, const Address& address, Mask lanes, u64 size, Access access);

/// For an instruction with one address.
inline Places locate(Warp& warp, const Instruction& instruction, Mask lanes, u64 size, Access access) {
  return locate(warp, instruction, {instruction.in[0], instruction.offset, instruction.space}, lanes, size, access);
}

/// The same for a read of the kernel's parameters at an address that all lanes share; null for any other.
const std::byte* locate_common_parameter(const Warp& warp, const Instruction& instruction, Mask lanes, u64 size);

}  // namespace emulator::ptx
