// Compiled stages, loaded by the driver. The runtime has such calls only from CUDA 12.8 on.
#pragma once

#include "kernels/runtime/cuda/driver.cuh"
#include "kernels/stage/system.hpp"

namespace halox::kernels {

class StageModule {
 public:
  /// Machine code loads under an older driver than the toolkit, and PTX on a newer card.
  explicit StageModule(const StageCode& code) {
    static auto* const load = find_driver_call<decltype(cuModuleLoadData)>("cuModuleLoadData");
    if (load(&module_, code.machine_code.data()) != CUDA_SUCCESS) {
      check(load(&module_, code.ptx.c_str()), "cuModuleLoadData");
    }
  }
  StageModule(const StageModule&) = delete;
  StageModule& operator=(const StageModule&) = delete;
  ~StageModule() { unload_(module_); }

  [[nodiscard]] CUfunction kernel(const std::string& name) const {
    static auto* const find = find_driver_call<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
    CUfunction function = nullptr;
    check(find(&function, module_, name.c_str()), "cuModuleGetFunction");
    return function;
  }

  static void allow_shared_memory(CUfunction kernel, int bytes) {
    static auto* const set = find_driver_call<decltype(cuFuncSetAttribute)>("cuFuncSetAttribute");
    check(set(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes), "cuFuncSetAttribute");
  }

  static void launch(CUfunction kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, cudaStream_t stream,
                     std::array<void*, 2> parameters) {
    static auto* const enqueue = find_driver_call<decltype(cuLaunchKernel)>("cuLaunchKernel");
    if (blocks == 0) return;
    check(enqueue(kernel, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, parameters.data(), nullptr),
          "a stage's launch");
  }

 private:
  decltype(&cuModuleUnload) unload_ = find_driver_call<decltype(cuModuleUnload)>("cuModuleUnload");
  CUmodule module_ = nullptr;
};

}  // namespace halox::kernels
