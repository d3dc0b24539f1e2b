// What a library does before it uses a GPU: start the driver, and look up its newer calls.
#include <string_view>

#include "tests/emulator/driver/call.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

bool was_started = false;

}  // namespace

bool driver::is_initialised() {
  for (int gpu = 0; !was_started && gpu < gpu_count(); ++gpu) was_started = has_context(gpu);
  return was_started;
}

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  was_started = gpu_count() > 0;
  return was_started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return answer(text, cudaGetErrorString(static_cast<cudaError_t>(error)));
}

// UCX asks only for what newer drivers have added, and does without what it is not given.
CUresult cuGetProcAddress(const char* name, void** call, int /*version*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* status) {
  *call = nullptr;
#if CUDA_VERSION >= 12010
  if (name == std::string_view("cuCtxSetFlags")) *call = reinterpret_cast<void*>(cuCtxSetFlags);
#endif
  answer(status, *call != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
