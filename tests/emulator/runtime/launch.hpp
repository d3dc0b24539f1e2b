#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "tests/emulator/runtime/fat_binary.hpp"

namespace emulator {

struct Kernel {
  FatBinary* binary;
  std::string name;
};

/// Checks the launch as a card would, and enqueues it. A fault in the kernel is printed, and becomes the sticky error.
cudaError_t launch(const Kernel& kernel, const cudaLaunchConfig_t& config, void** arguments);

}  // namespace emulator
