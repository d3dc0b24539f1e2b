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

  [[nodiscard]] CUfunction kernel(int stage) const {
    static auto* const find = find_driver_call<decltype(cuModuleGetFunction)>("cuModuleGetFunction");
    CUfunction function = nullptr;
    check(find(&function, module_, kernel_name(stage).c_str()), "cuModuleGetFunction");
    return function;
  }

  static void launch(CUfunction kernel, unsigned blocks, unsigned threads, cudaStream_t stream, void** parameters) {
    static auto* const enqueue = find_driver_call<decltype(cuLaunchKernel)>("cuLaunchKernel");
    check(enqueue(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, nullptr), "a stage's launch");
  }

 private:
  decltype(&cuModuleUnload) unload_ = find_driver_call<decltype(cuModuleUnload)>("cuModuleUnload");
  CUmodule module_ = nullptr;
};

}  // namespace halox::kernels
