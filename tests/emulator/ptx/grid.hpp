// Runs a kernel: block after block, and the warps of a block in turn from barrier to barrier.
#pragma once

#include <optional>

#include "tests/emulator/ptx/program.hpp"

namespace emulator::ptx {

/// What fresh memory and registers hold: a NaN as a double and as two floats, and a wild pointer.
constexpr u64 poison = 0xfffa5a5afffa5a5a;

using Extents = std::array<u32, 3>;

/// A result that depends on the order has a race between warps or between blocks.
enum class Order { forward, reverse };

struct Launch {
  Extents blocks{1, 1, 1};
  Extents threads{1, 1, 1};
  u64 dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters{};
  Order order = Order::forward;
};

struct Counts {
  u64 thread_instructions = 0;  ///< Also those that a predicate switches off, since they are issued.
  u64 local_bytes = 0;
};

struct Fault {
  enum class Kind { illegal_address, misaligned_address, trap, undefined_behaviour };

  Kind kind;
  std::string text;
};

/// A fault ends the kernel, and its text names the instruction and the thread. Adds to `counts`.
std::optional<Fault> run_grid(const Program& program, const Launch& launch, std::vector<Region> memory, Counts& counts);

}  // namespace emulator::ptx
