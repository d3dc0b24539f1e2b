// Copies. They wait for no stream but their own and, if that is a blocking one, the default stream. Even one without
// "Async" in its name may return before the data has landed, unless the caller has asked for SYNC_MEMOPS.
#include "tests/emulator/driver/copies.hpp"

#include <set>

#include "tests/emulator/driver/call.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

std::set<std::uint64_t>& synchronous_allocations = *new std::set<std::uint64_t>;
std::set<int>& synchronous_gpus = *new std::set<int>;

cudaError_t copy_in_default_stream(void* to, const void* from, std::size_t bytes) {
  const auto is_synchronous = [](const void* memory) {
    return allocation_at(memory) != nullptr && synchronous_allocations.contains(allocation_at(memory)->id);
  };
  const cudaError_t status = cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
  const bool waits = synchronous_gpus.contains(current_gpu()) || is_synchronous(to) || is_synchronous(from);
  return status == cudaSuccess && waits ? cudaStreamSynchronize(nullptr) : status;
}

}  // namespace

void driver::set_synchronous(const Allocation& allocation, bool on) {
  synchronous_allocations.erase(allocation.id);
  if (on) synchronous_allocations.insert(allocation.id);
}

#if CUDA_VERSION >= 12010
CUresult cuCtxSetFlags(unsigned flags) {
  return in_context(__func__, [&] {
    synchronous_gpus.erase(current_gpu());
    if ((flags & CU_CTX_SYNC_MEMOPS) != 0) synchronous_gpus.insert(current_gpu());
    return CUDA_SUCCESS;
  });
}
#endif

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  return in_context(__func__, [&] { return copy_in_default_stream(pointer_to(to), pointer_to(from), bytes); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return in_context(__func__, [&] {
    if (!is_device(pointer_to(to)) || is_device(from)) return cudaErrorInvalidValue;
    return copy_in_default_stream(pointer_to(to), from, bytes);
  });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context(
      __func__, [&] { return cudaMemcpyAsync(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context(__func__, [&] {
    if (!is_device(pointer_to(to)) || !is_device(pointer_to(from))) return cudaErrorInvalidValue;
    return cudaMemcpyAsync(pointer_to(to), pointer_to(from), bytes, cudaMemcpyDefault, stream);
  });
}
