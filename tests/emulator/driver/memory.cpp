// Allocating and pinning.
#include "tests/emulator/driver/call.hpp"
#include "tests/emulator/runtime/allocation.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

cudaError_t allocate_through_driver(void** memory, std::size_t bytes) {
  CUdeviceptr address = 0;
  const CUresult status = cuMemAlloc(&address, bytes);
  *memory = pointer_to(address);
  return static_cast<cudaError_t>(status);
}

cudaError_t free_through_driver(void* memory) { return static_cast<cudaError_t>(cuMemFree(address_of(memory))); }

[[gnu::constructor]] void serve_the_runtime() { allocator() = {allocate_through_driver, free_through_driver}; }

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return in_context(__func__, [&] {
    void* memory = nullptr;
    const cudaError_t status = bytes == 0 ? cudaErrorInvalidValue : allocate_on_gpu(&memory, bytes);
    *address = address_of(memory);
    return status;
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return in_context(__func__, [&] { return free_on_gpu(pointer_to(address)); });
}

CUresult cuMemHostRegister(void* memory, std::size_t bytes, unsigned flags) {
  return in_context(__func__, [&] { return cudaHostRegister(memory, bytes, flags); });
}

CUresult cuMemHostUnregister(void* memory) {
  return in_context(__func__, [&] { return cudaHostUnregister(memory); });
}
