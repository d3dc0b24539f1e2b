// What GPUs of one node need to work in each other's memory, when their processes differ.
#pragma once

#include <array>

#include "kernels/runtime/device.hpp"

namespace halox::kernels {

/// CUDA maps whole pages of this size, and cudaMalloc would put other data in the rest of one.
constexpr Index ipc_page_bytes = Index{2} << 20U;

/// May be sent to another process of the node as plain bytes.
using IpcHandle = std::array<char, 64>;

// These throw DeviceError where the GPU, the driver or the job's view of the node does not allow it.

/// `allocation` is the start of one. It must outlive every mapping of it.
IpcHandle export_memory(std::byte* allocation);
Buffer map_memory(const IpcHandle& handle);

/// One thing that a stream does to a flag in GPU memory. A write follows all of the stream's earlier writes.
struct FlagStep {
  enum class Kind { write, wait_for };

  Kind kind = Kind::write;
  std::uint32_t* flag = nullptr;
  std::uint32_t value = 0;
};

/// No kernel spins: the stream just stands still, so the GPU is free for whoever it waits for.
void enqueue(const std::vector<FlagStep>& steps, Stream stream);

}  // namespace halox::kernels
