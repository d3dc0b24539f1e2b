// Calls of the driver, found through the runtime, so that halox starts where there is no driver to link to.
#pragma once

#include <cuda.h>

#include "kernels/runtime/cuda/runtime.cuh"

namespace halox::kernels {

template <class Call>
Call* find_driver_call(const char* name) {
  void* call = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &call, 12000, cudaEnableLegacyStream), name);
#else
  check(cudaGetDriverEntryPoint(name, &call, cudaEnableLegacyStream), name);
#endif
  if (call == nullptr) throw DeviceError(std::string("this CUDA driver lacks ") + name);
  return reinterpret_cast<Call*>(call);
}

/// The two interfaces number their errors alike.
inline void check(CUresult status, const char* call) { check(static_cast<cudaError_t>(status), call); }

}  // namespace halox::kernels
