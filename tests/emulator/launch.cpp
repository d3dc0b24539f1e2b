// Runs a kernel: block after block, and within a block thread after thread, each on a fiber that is parked at
// every __syncthreads. A block whose first thread meets no barrier needs no fibers.
#include <cuda_runtime.h>
#include <ucontext.h>

#include <cstdio>
#include <memory>
#include <vector>

#include "tests/emulator/memory.hpp"
#include "tests/emulator/settings.hpp"
#include "tests/emulator/streams.hpp"

namespace {

constexpr std::size_t stack_bytes = std::size_t{128} << 10U;

struct Fiber {
  ucontext_t context{};
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stack_bytes);  // NOLINT(*-c-arrays)
  bool ended = false;
};

ucontext_t scheduler;
Fiber* running = nullptr;
const std::function<void()>* kernel = nullptr;
std::vector<std::unique_ptr<Fiber>>& fibers = *new std::vector<std::unique_ptr<Fiber>>;

[[noreturn]] void diverged() {
  std::fputs("emulated device: not all threads of a block reach the same __syncthreads\n", stderr);
  std::abort();
}

dim3 position(unsigned number, dim3 extent) {
  return {number % extent.x, number / extent.x % extent.y, number / extent.x / extent.y};
}

void begin(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.get(), 0, stack_bytes};
  fiber.context.uc_link = &scheduler;
  fiber.ended = false;
  makecontext(
      &fiber.context,
      [] {
        (*kernel)();
        running->ended = true;
      },
      0);
}

/// Runs a thread to its next barrier or its end, and returns whether that was the end.
bool resume(unsigned thread, bool first_time) {
  while (fibers.size() <= thread) fibers.push_back(std::make_unique<Fiber>());
  if (first_time) begin(*fibers[thread]);
  running = fibers[thread].get();
  threadIdx = position(thread, blockDim);
  swapcontext(&scheduler, &running->context);
  running = nullptr;
  return fibers[thread]->ended;
}

void run_block() {
  const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  if (resume(0, true)) {
    for (unsigned thread = 1; thread < threads; ++thread) {
      threadIdx = position(thread, blockDim);
      (*kernel)();
    }
    return;
  }
  for (unsigned thread = 1; thread < threads; ++thread) {
    if (resume(thread, true)) diverged();
  }
  // Alternating the order shows a missing barrier whichever way the data flows.
  for (bool backwards = true;; backwards = !backwards) {
    unsigned ended = 0;
    for (unsigned n = 0; n < threads; ++n) ended += resume(backwards ? threads - 1 - n : n, false) ? 1 : 0;
    if (ended == threads) return;
    if (ended > 0) diverged();
  }
}

bool is_allowed(const cudaLaunchConfig_t& config) {
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  const std::size_t threads = std::size_t{block.x} * block.y * block.z;
  return threads >= 1 && threads <= 1024 && block.z <= 64 && grid.x >= 1 && grid.x <= 0x7fffffffU && grid.y >= 1 &&
         grid.y <= 65535 && grid.z >= 1 && grid.z <= 65535 && config.dynamicSmemBytes <= 48U << 10U;
}

}  // namespace

void __syncthreads() {  // NOLINT(readability-identifier-naming,bugprone-reserved-identifier)
  if (running == nullptr) diverged();
  swapcontext(&running->context, &scheduler);
}

cudaError_t emulator::launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  if (!is_allowed(config)) return cudaErrorInvalidConfiguration;
  if (fault_strikes("launch")) return cudaErrorLaunchFailure;
  enqueue(config.stream, [config, thread = std::move(thread)] {
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    kernel = &thread;
    open_device_memory();
    for (unsigned block = 0; block < gridDim.x * gridDim.y * gridDim.z; ++block) {
      blockIdx = position(block, gridDim);
      run_block();
    }
    close_device_memory();
  });
  return cudaSuccess;
}
