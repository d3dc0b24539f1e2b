// CUDA IPC, by which MPI libraries copy between the GPUs of a node.
#include "tests/emulator/runtime/ipc.hpp"

#include <bit>

#include "tests/emulator/driver/call.hpp"
#include "tests/emulator/stop.hpp"

using namespace emulator;
using namespace emulator::driver;

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return in_context(__func__, [&] {
    cudaIpcMemHandle_t made{};
    const cudaError_t status = cudaIpcGetMemHandle(&made, pointer_to(address));
    if (status == cudaSuccess) *handle = std::bit_cast<CUipcMemHandle>(made);
    return status;
  });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return in_context(__func__, [&] {
    void* memory = nullptr;
    const cudaError_t status = open_mapping(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle), flags);
    if (status == cudaSuccess) *address = address_of(memory);
    return status;
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return in_context(__func__, [&] { return close_mapping(pointer_to(address)); });
}

// Open MPI passes a handle of an event with each of memory, and never opens it.
CUresult cuIpcGetEventHandle(CUipcEventHandle* handle, CUevent /*event*/) {
  return in_context(__func__, [&] { return answer(handle, {}); });
}

CUresult cuIpcOpenEventHandle(CUevent* /*event*/, CUipcEventHandle /*handle*/) {
  stop("not implemented: cuIpcOpenEventHandle");
}

// Open MPI 4.1 asks for this one by the name that it had before CUDA 11.
#undef cuIpcOpenMemHandle
extern "C" CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return cuIpcOpenMemHandle_v2(address, handle, flags);
}
