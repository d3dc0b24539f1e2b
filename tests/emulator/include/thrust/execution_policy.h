// Gives Thrust's plain C++ system the thrust::cuda::par that it lacks.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>

// Seeing a cuda_runtime_api.h, CCCL 3 would expect the rest of the toolkit too.
#if __has_include(<cuda/std/__cccl/cuda_toolkit.h>)
#include <cuda/std/__cccl/cuda_toolkit.h>
#undef _CCCL_HAS_CTK
#define _CCCL_HAS_CTK() 0
#endif

#include_next <thrust/execution_policy.h>

#include "tests/emulator/memory.hpp"

namespace emulator {

/// Lives to the end of the Thrust call: it waits for the stream and opens device memory for that long.
class ThrustCall : public thrust::cpp::execution_policy<ThrustCall> {
 public:
  explicit ThrustCall(cudaStream_t stream) {
    cudaStreamSynchronize(stream);
    open_device_memory();
  }
  ThrustCall(const ThrustCall&) : ThrustCall(nullptr) {}
  ~ThrustCall() { close_device_memory(); }
};

struct ThrustPolicy {
  [[nodiscard]] ThrustCall on(cudaStream_t stream) const { return ThrustCall(stream); }

  /// Borrows from the allocator as CUDA's reductions do.
  template <class Allocator>
  ThrustPolicy operator()(Allocator& allocator) const {
    allocator.deallocate(allocator.allocate(256), 256);
    return {};
  }
};

}  // namespace emulator

namespace thrust::cuda {
inline constexpr emulator::ThrustPolicy par;
}
