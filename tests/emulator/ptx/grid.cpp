#include "tests/emulator/ptx/grid.hpp"

#include <algorithm>
#include <span>

#include "tests/emulator/ptx/warp.hpp"

namespace emulator::ptx {
namespace {

u64 volume(const Extents& extents) { return u64{extents[0]} * extents[1] * extents[2]; }

Extents index_of(u64 number, const Extents& extents) {
  const u64 row = number / extents[0];
  return {static_cast<u32>(number % extents[0]), static_cast<u32>(row % extents[1]),
          static_cast<u32>(row / extents[1])};
}

u64 in_order(Order order, u64 turn, u64 count) { return order == Order::forward ? turn : count - 1 - turn; }

/// In the order in which they run.
std::vector<Threads> threads_by_warp(const Launch& launch) {
  std::vector<Threads> warps((volume(launch.threads) + warp_size - 1) / warp_size);
  for (u64 thread = 0; thread < volume(launch.threads); ++thread) {
    Threads& warp = warps[in_order(launch.order, thread / warp_size, warps.size())];
    const Extents index = index_of(thread, launch.threads);
    for (int axis = 0; axis < 3; ++axis) warp.index[axis][thread % warp_size] = index[axis];
    warp.lanes |= Mask{1} << thread % warp_size;
  }
  return warps;
}

void start(Warp& warp, Block& block, const Extents& block_index, const Threads& threads) {
  const Program& program = block.program;
  warp.block = &block;
  warp.constants = program.constants.data();
  warp.registers.resize(program.registers);
  for (int axis = 0; axis < 3; ++axis) {
    warp.registers[tid + axis] = threads.index[axis];
    warp.registers[ntid + axis].fill(block.launch.threads[axis]);
    warp.registers[ctaid + axis].fill(block_index[axis]);
    warp.registers[nctaid + axis].fill(block.launch.blocks[axis]);
  }
  for (u64 lane = 0; lane < warp_size; ++lane) warp.registers[laneid][lane] = lane;
  for (Operand unset = carry; unset < program.registers_read_unset; ++unset) warp.registers[unset].fill(poison);
  warp.frames.assign(program.frame_bytes / sizeof(u64) * warp_size, poison);
  warp.live = threads.lanes;
  warp.ready = {{0, threads.lanes}};
  warp.async_copies.clear();
}

/// __syncthreads is defined only where all threads of the block come to the same one.
void release_barrier(std::span<Warp> warps, const Warp& any_that_waits) {
  const Block& block = *any_that_waits.block;
  const Path waiting = any_that_waits.at_barrier.front();
  u64 arrived = 0;
  for (Warp& warp : warps) {
    for (const Path& path : warp.at_barrier) arrived += path.place == waiting.place ? std::popcount(path.lanes) : 0;
    std::swap(warp.ready, warp.at_barrier);
  }
  if (arrived != volume(block.launch.threads)) {
    any_that_waits.fail(Fault::Kind::undefined_behaviour, "not all threads of a block reach the same barrier",
                        block.program.code[waiting.place - 1], first_lane(waiting.lanes));
  }
}

/// Runs each warp as far as it gets alone, and returns those that have not ended.
std::span<Warp> start_block(Block& block, const Extents& index, const std::vector<Threads>& threads,
                            std::vector<Warp>& pool) {
  const u64 shared_bytes = block.program.shared_bytes + block.launch.dynamic_shared_bytes;
  block.shared.assign((shared_bytes + sizeof(u64) - 1) / sizeof(u64), poison);

  std::size_t waiting = 0;  // A warp that ends gives its registers to the next, which keeps them in the cache.
  for (const Threads& each : threads) {
    start(pool[waiting], block, index, each);
    pool[waiting].run();
    if (pool[waiting].live != 0) ++waiting;
  }
  return {pool.data(), waiting};
}

/// Returns false if a thread has fallen asleep first.
bool finish_block(std::span<Warp> warps) {
  while (std::ranges::all_of(warps, [](const Warp& warp) { return warp.asleep.empty(); })) {
    const auto live = std::ranges::find_if(warps, [](const Warp& warp) { return warp.live != 0; });
    if (live == warps.end()) return true;
    release_barrier(warps, *live);
    for (Warp& warp : warps) warp.run();
  }
  return false;
}

}  // namespace

struct Grid::State {
  State(const Program& program, Launch given, std::vector<Region> memory, Counts& counts)
      : launch(std::move(given)), block{program, launch, std::move(memory), counts} {}

  Launch launch;
  Block block;
  std::vector<Threads> threads = threads_by_warp(launch);
  std::vector<Warp> pool = std::vector<Warp>(threads.size());
  std::span<Warp> running;
  u64 blocks_started = 0;
};

Grid::Grid(const Program& program, Launch launch, std::vector<Region> memory, Counts& counts) {
  memory.insert(memory.end(), program.variables.begin(), program.variables.end());
  std::ranges::sort(memory, {}, &Region::address);
  state_ = std::make_unique<State>(program, std::move(launch), std::move(memory), counts);
}

Grid::~Grid() = default;

bool Grid::resume() {
  auto& [launch, block, threads, pool, running, blocks_started] = *state_;
  for (Warp& warp : running) {
    std::swap(warp.ready, warp.asleep);
    warp.run();
  }
  const u64 blocks = volume(launch.blocks);
  while (finish_block(running)) {
    if (blocks_started == blocks) return true;
    const Extents index = index_of(in_order(launch.order, blocks_started++, blocks), launch.blocks);
    running = start_block(block, index, threads, pool);
  }
  return false;
}

}  // namespace emulator::ptx
