#pragma once

#include <cuda_runtime_api.h>

#include "tests/emulator/device_memory.hpp"

namespace emulator {

/// Whether another process has mapped it through the runtime. CUDA leaves it undefined what freeing such memory does.
bool is_mapped_elsewhere(const Allocation& allocation);

/// A mapping that does not keep its owner from freeing the memory, and shows the old contents after that. MPI
/// libraries cache theirs so. Opening a handle again gives the same address, which must then be closed as often.
cudaError_t open_mapping(void** memory, const cudaIpcMemHandle_t& handle, unsigned flags);
cudaError_t close_mapping(void* memory);

}  // namespace emulator
