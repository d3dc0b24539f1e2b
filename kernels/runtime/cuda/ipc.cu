#include <bit>

#include "kernels/runtime/cuda/driver.cuh"
#include "kernels/runtime/ipc.hpp"

namespace halox::kernels {
namespace {

CUstreamBatchMemOpParams operation_for(const FlagStep& step) {
  CUstreamBatchMemOpParams operation{};
  const auto fill = [&](auto& part, CUstreamBatchMemOpType type, unsigned flags) {
    part.operation = type;
    part.address = reinterpret_cast<CUdeviceptr>(step.flag);
    part.value = step.value;
    part.flags = flags;
  };
  if (step.kind == FlagStep::Kind::write) {
    fill(operation.writeValue, CU_STREAM_MEM_OP_WRITE_VALUE_32, CU_STREAM_WRITE_VALUE_DEFAULT);
  } else {
    fill(operation.waitValue, CU_STREAM_MEM_OP_WAIT_VALUE_32, CU_STREAM_WAIT_VALUE_EQ);
  }
  return operation;
}

}  // namespace

IpcHandle export_memory(std::byte* allocation) {
  cudaIpcMemHandle_t handle{};
  check(cudaIpcGetMemHandle(&handle, allocation), "cudaIpcGetMemHandle");
  return std::bit_cast<IpcHandle>(handle);
}

Buffer map_memory(const IpcHandle& handle) {
  void* memory = nullptr;
  check(cudaIpcOpenMemHandle(&memory, std::bit_cast<cudaIpcMemHandle_t>(handle), cudaIpcMemLazyEnablePeerAccess),
        "cudaIpcOpenMemHandle");
  return {static_cast<std::byte*>(memory), [](std::byte* mapped) { cudaIpcCloseMemHandle(mapped); }};
}

void enqueue(const std::vector<FlagStep>& steps, Stream stream) {
  constexpr std::size_t longest_batch = 255;
  static auto* const run_batch = find_driver_call<decltype(cuStreamBatchMemOp)>("cuStreamBatchMemOp");
  std::vector<CUstreamBatchMemOpParams> operations(steps.size());
  std::transform(steps.begin(), steps.end(), operations.begin(), operation_for);
  for (std::size_t first = 0; first < steps.size(); first += longest_batch) {
    const auto count = static_cast<unsigned>(std::min(longest_batch, steps.size() - first));
    check(run_batch(static_cast<CUstream>(stream.handle), count, &operations[first], 0), "cuStreamBatchMemOp");
  }
}

}  // namespace halox::kernels
