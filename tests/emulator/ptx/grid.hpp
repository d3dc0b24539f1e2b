// Runs a kernel: block after block, and the warps of a block in turn from barrier to barrier.
#pragma once

#include <memory>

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
  bool counts_traffic = false;  ///< It slows the interpreter down.
};

struct Counts {
  u64 thread_instructions = 0;  ///< Also those that a predicate switches off, since they are issued.
  u64 local_bytes = 0;

  // A request is one warp's access.
  u64 global_requests = 0;
  u64 global_bytes = 0;  ///< That those ask for. Where lanes share an address, it counts once.
  u64 sectors = 0;       ///< Of 32 bytes, which those touch.
  u64 shared_requests = 0;
  u64 bank_conflicts = 0;  ///< The further turns that those need.
};

struct Fault {
  enum class Kind { illegal_address, misaligned_address, trap, undefined_behaviour };

  Kind kind;
  std::string text;
};

/// One launch on its way. It adds to `counts`.
class Grid {
 public:
  Grid(const Program& program, Launch launch, std::vector<Region> memory, Counts& counts);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid();

  /// Runs until the kernel has ended, which it returns, or until a thread sleeps. Throws Fault, whose text names the
  /// instruction and the thread.
  bool resume();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace emulator::ptx
