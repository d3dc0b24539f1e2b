#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace emulator {

cudaError_t allocate_on_gpu(void** memory, std::size_t bytes);
cudaError_t free_on_gpu(void* memory);

/// What cudaMalloc and cudaFree call. The driver, once loaded, puts its own calls here: UCX learns of device memory by
/// intercepting those.
struct Allocator {
  cudaError_t (*allocate)(void** memory, std::size_t bytes);
  cudaError_t (*free)(void* memory);
};

Allocator& allocator();

}  // namespace emulator
