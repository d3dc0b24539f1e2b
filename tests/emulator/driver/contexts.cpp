// The primary contexts, and the stack of current ones, whose top is also the runtime's current GPU.
#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "tests/emulator/driver/call.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

/// Never destroyed, since MPI may use the driver while the program exits.
struct Contexts {
  std::map<int, CUctx_st> by_gpu;
  std::map<int, int> times_retained;
  std::vector<std::optional<int>> below_the_current;
};
Contexts& contexts = *new Contexts;

bool is_a_context(CUcontext context) {
  return std::ranges::any_of(contexts.by_gpu, [&](const auto& entry) { return &entry.second == context; });
}

CUcontext current_or_null() { return current_context() ? context_of(*current_context()) : nullptr; }

}  // namespace

CUcontext driver::context_of(int gpu) { return &contexts.by_gpu.try_emplace(gpu, CUctx_st{gpu}).first->second; }

CUresult cuDevicePrimaryCtxGetState(CUdevice gpu, unsigned* flags, int* is_active) {
  return about_gpu(__func__, gpu, [&] {
    answer(flags, 0);
    return answer(is_active, has_context(gpu) ? 1 : 0);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] {
    if (const cudaError_t status = open_context(gpu); status != cudaSuccess) return static_cast<CUresult>(status);
    ++contexts.times_retained[gpu];
    return answer(context, context_of(gpu));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] {
    if (contexts.times_retained[gpu] == 0) return CUDA_ERROR_INVALID_CONTEXT;
    --contexts.times_retained[gpu];
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return counted(__func__, [&] { return answer(context, current_or_null()); });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return counted(__func__, [&] {
    if (!is_a_context(context)) return CUDA_ERROR_INVALID_CONTEXT;
    contexts.below_the_current.push_back(std::exchange(current_context(), context->gpu));
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return in_context(__func__, [&] {
    answer(context, current_or_null());
    current_context().reset();
    if (contexts.below_the_current.empty()) return CUDA_SUCCESS;
    current_context() = contexts.below_the_current.back();
    contexts.below_the_current.pop_back();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return counted(__func__, [&] {
    if (context == nullptr) return current_context() ? cuCtxPopCurrent(nullptr) : CUDA_SUCCESS;
    if (!is_a_context(context)) return CUDA_ERROR_INVALID_CONTEXT;
    current_context() = context->gpu;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetDevice(CUdevice* gpu) {
  return in_context(__func__, [&] { return answer(gpu, current_gpu()); });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return counted(__func__, [&] {
    if (context == nullptr) context = current_or_null();
    return is_a_context(context) ? answer(id, context->gpu + 1) : CUDA_ERROR_INVALID_CONTEXT;
  });
}
