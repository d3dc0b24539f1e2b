// A kernel as the interpreter runs it: one list of instructions, with the functions that it calls inlined.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace emulator::ptx {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;

constexpr int warp_size = 32;
using Mask = u32;  ///< A bit for each lane.

/// One register of a whole warp. Whoever reads a lane cuts it down to the instruction's type.
struct alignas(64) Row : std::array<u64, warp_size> {};

/// A register's number, or ~n for constant n.
using Operand = int;

/// The first registers of every program. Those of an index have one for each axis.
enum SpecialRegister { tid = 0, ntid = 3, ctaid = 6, nctaid = 9, laneid = 12, carry, sink, special_registers };

/// `argument` is PTX's .param of a call, which lies in the thread's local frame. Constant memory counts as global.
enum class Space { global, shared, local, parameter, argument, generic };

enum class Flow {
  next,
  branch,
  exit,
  block_barrier,
  warp_collective,  ///< Waits for the lanes that its last operand names.
  sleep,            ///< Pauses the whole grid, so that another process can do what the thread is waiting for.
};

struct Warp;
struct Instruction;
using Handler = void (*)(Warp& warp, const Instruction& instruction, Mask lanes);

struct Instruction {
  Handler run = nullptr;
  Flow flow = Flow::next;
  u32 target = 0;  ///< Of a branch.
  u32 rank = 0;    ///< Its place in an order of the program in which only the branches of loops lead back.

  enum class Guard { none, if_set, if_clear } guard = Guard::none;
  Operand predicate = 0;
  std::vector<Operand> out{};
  std::vector<Operand> in{};  ///< An address comes first.

  Space space = Space::generic;
  u64 offset = 0;         ///< Added to the address.
  u64 second_offset = 0;  ///< Added to the address of a copy's source.

  Handler to_nearest = nullptr;  ///< What `run` runs, if the instruction rounds another way.
  std::string text{};
};

/// Global memory that a kernel may touch.
struct Region {
  u64 address = 0;
  u64 size = 0;
  std::byte* bytes = nullptr;  ///< Where the contents really are.
  bool writable = true;
};

struct Parameter {
  u64 offset = 0;
  u64 size = 0;
};

struct Program {
  std::string name;
  std::vector<Instruction> code{};
  std::vector<Row> constants{};
  std::vector<Region> variables{};  ///< Those of its module that it names.

  int registers = special_registers;
  int registers_read_unset = special_registers;  ///< No later register is read before it is written.

  std::vector<Parameter> parameters{};
  u64 parameter_bytes = 0;
  u64 shared_bytes = 0;  ///< Static; dynamic shared memory follows.
  u64 frame_bytes = 0;   ///< Of a thread.
  u64 most_threads = 1024;
};

}  // namespace emulator::ptx
