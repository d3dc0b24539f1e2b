// The frames of the driver's calls. The driver has no state of the GPU's: it calls the runtime in the program that
// loads it, so both see the same memory, streams and events. The two interfaces number their errors alike.
//
// cuda.h gives the calls C linkage, and adds _v2 to the names that have it.
#pragma once

#include <cuda.h>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/runtime/errors.hpp"

// The driver has one context for each GPU, the primary one.
struct CUctx_st {
  int gpu;
};

namespace emulator::driver {

CUcontext context_of(int gpu);

/// Whether cuInit, or a call of the runtime, has come first.
bool is_initialised();

/// For a call that needs no context.
template <class Call>
CUresult counted(const char* name, Call call) {
  const std::scoped_lock lock(gpu_mutex());
  const InDriver in_driver;
  ++counts().driver_calls[name];
  return is_initialised() ? static_cast<CUresult>(call()) : CUDA_ERROR_NOT_INITIALIZED;
}

/// Unlike the runtime, the driver makes no context current by itself.
template <class Call>
CUresult in_context(const char* name, Call call) {
  return counted(name, [&] { return current_context() ? static_cast<CUresult>(call()) : CUDA_ERROR_INVALID_CONTEXT; });
}

template <class Call>
CUresult about_gpu(const char* name, CUdevice gpu, Call call) {
  return counted(name, [&] {
    return check_number(gpu) == cudaSuccess ? static_cast<CUresult>(call()) : CUDA_ERROR_INVALID_DEVICE;
  });
}

template <class T>
CUresult answer(T* place, std::type_identity_t<T> value) {
  if (place == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *place = value;
  return CUDA_SUCCESS;
}

inline void* pointer_to(CUdeviceptr address) { return reinterpret_cast<void*>(address); }  // NOLINT(*-int-to-ptr)
inline CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace emulator::driver
