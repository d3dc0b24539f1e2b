#pragma once

#include "tests/emulator/device_memory.hpp"

namespace emulator {

/// CUDA leaves it undefined what freeing such memory does.
bool is_mapped_elsewhere(const Allocation& allocation);

}  // namespace emulator
