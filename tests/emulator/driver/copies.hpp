#pragma once

#include "tests/emulator/device_memory.hpp"

namespace emulator::driver {

/// CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: whether a copy without "Async" waits until its data has landed.
void set_synchronous(const Allocation& allocation, bool on);

}  // namespace emulator::driver
