#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "tests/emulator/runtime/fat_binary.hpp"
#include "tests/emulator/runtime/gpus.hpp"

namespace emulator {

struct Kernel {
  FatBinary* binary;
  std::string name;
  std::size_t most_shared_bytes = most_shared_bytes_per_block;
};

/// Checks the launch as a card would, and enqueues it. A fault in the kernel is printed, and becomes the sticky error.
cudaError_t launch(const Kernel& kernel, const cudaLaunchConfig_t& config, void** arguments);

/// A kernel must ask for more dynamic shared memory than every GPU gives unasked.
cudaError_t allow_shared_memory(Kernel& kernel, int bytes);

}  // namespace emulator
