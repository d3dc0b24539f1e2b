// The driver's call by which a stream writes a flag, or stands still until one has a value.
#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <string_view>

#include "tests/emulator/device_memory.hpp"
#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/modules.hpp"
#include "tests/emulator/runtime/streams.hpp"
#include "tests/emulator/settings.hpp"
#include "tests/emulator/stop.hpp"

using namespace emulator;

namespace {

struct FlagOperation {
  bool waits;
  void* flag;
  std::uint32_t value;

  explicit FlagOperation(const CUstreamBatchMemOpParams& given)
      : waits(given.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32),
        // NOLINTNEXTLINE(*-int-to-ptr): the driver's addresses are integers.
        flag(reinterpret_cast<void*>(waits ? given.waitValue.address : given.writeValue.address)),
        value(waits ? given.waitValue.value : given.writeValue.value) {
    const bool writes = given.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32;
    if (waits ? given.waitValue.flags != CU_STREAM_WAIT_VALUE_EQ : !writes || given.writeValue.flags != 0) {
      stop("not implemented: this kind of stream memory operation");
    }
  }

  [[nodiscard]] bool is_valid() const {
    const Allocation* const allocation = allocation_at(flag);
    return allocation != nullptr && allocation->holds(flag, sizeof value) &&
           reinterpret_cast<std::uintptr_t>(flag) % sizeof value == 0;
  }

  [[nodiscard]] bool run() const {
    if (!is_valid()) {
      set_sticky_error(cudaErrorIllegalAddress);
      return true;
    }
    const std::atomic_ref word(*static_cast<std::uint32_t*>(behind(flag)));
    if (!waits) word = value;
    return !waits || word == value;
  }
};

CUresult run_batch(CUstream stream, unsigned count, CUstreamBatchMemOpParams* given, unsigned flags) {
  constexpr unsigned too_many = 256;
  return static_cast<CUresult>(on_current_gpu([&] {
    if (!queue_of(stream)) return cudaErrorInvalidResourceHandle;
    std::deque<FlagOperation> left(given, given + count);
    if (flags != 0 || count >= too_many || !std::ranges::all_of(left, &FlagOperation::is_valid)) {
      return cudaErrorInvalidValue;
    }
    std::erase_if(left, [](const FlagOperation& operation) {
      return allocation_at(operation.flag)->kind == Allocation::Kind::mapped_from_elsewhere &&
             fault_strikes("lose-signal");
    });
    return enqueue(queue_of(stream), [left]() mutable {
      while (!left.empty() && left.front().run()) left.pop_front();
      return left.empty();
    });
  }));
}

cudaError_t find_driver_call(std::string_view name, void** call) {
  *call = name == "cuStreamBatchMemOp" ? reinterpret_cast<void*>(run_batch) : module_call_named(name);
  if (*call == nullptr) stop("not implemented: " + std::string(name));
  return cudaSuccess;
}

}  // namespace

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** call, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** call, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*result*/) {
#endif
  return find_driver_call(name, call);
}
