// The calls by which nvcc's generated host code registers kernels, and those that launch them.
#include <fatbinary_section.h>

#include <list>

#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/gpus.hpp"
#include "tests/emulator/runtime/launch.hpp"
#include "tests/emulator/stop.hpp"

using namespace emulator;

namespace {

/// By the address of their stub on the host, which also serves as their cudaKernel_t.
std::map<const void*, Kernel>& kernels() {
  static auto& all = *new std::map<const void*, Kernel>;
  return all;
}

/// Those of <<<...>>>, which wait here while the kernel's arguments are evaluated.
std::vector<cudaLaunchConfig_t>& pushed_configurations() {
  static auto& stack = *new std::vector<cudaLaunchConfig_t>;
  return stack;
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub, void** arguments) {
  return on_current_gpu([&] {
    return kernels().contains(stub) ? launch(kernels().at(stub), *config, arguments) : cudaErrorInvalidDeviceFunction;
  });
}

cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, stub, arguments);
}

cudaError_t cudaFuncSetAttribute(const void* stub, cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) stop("not implemented: this attribute of a kernel");
  return noted(kernels().contains(stub) ? allow_shared_memory(kernels().at(stub), value)
                                        : cudaErrorInvalidDeviceFunction);
}

// Thrust picks its kernels' sizes by these two.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* stub) {
  if (!kernels().contains(stub)) return noted(cudaErrorInvalidDeviceFunction);
  *attributes = {};
  attributes->maxThreadsPerBlock = most_threads_per_block;
  attributes->ptxVersion = attributes->binaryVersion = kernels().at(stub).binary->ptx_for(compute_capability());
  return noted(attributes->ptxVersion > 0 ? cudaSuccess : cudaErrorNoKernelImageForDevice);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int threads, std::size_t,
                                                                   unsigned) {
  *blocks = static_cast<int>(most_threads_per_block) / threads;
  return cudaSuccess;
}

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  static auto& binaries = *new std::list<FatBinary>;
  const auto* image = reinterpret_cast<const std::byte*>(static_cast<__fatBinC_Wrapper_t*>(wrapper)->data);
  return reinterpret_cast<void**>(&binaries.emplace_back(image));
}

void __cudaRegisterFunction(void** binary, const char* stub, char*, const char* name, int, uint3*, uint3*, dim3*, dim3*,
                            int*) {
  kernels()[stub] = {reinterpret_cast<FatBinary*>(binary), name};
}

// A module finds its own variables, and lives as long as the process.
void __cudaRegisterVar(void**, char*, char*, const char*, int, std::size_t, int, int) {}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
char __cudaInitModule(void**) { return 1; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t stream) {
  pushed_configurations().push_back({grid, block, shared_bytes, stream, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared_bytes, void* stream) {
  const cudaLaunchConfig_t config = pushed_configurations().back();
  pushed_configurations().pop_back();
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared_bytes = config.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = config.stream;
  return cudaSuccess;
}

// CUDA 13 takes these two steps for <<<...>>>.
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
}
