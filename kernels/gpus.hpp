// Finds and picks GPUs. These calls work, and find none, in a build without CUDA or on a node without a driver.
#pragma once

#include <string>

#include "halox/box.hpp"

namespace halox::kernels {

struct GpuCount {
  int count = 0;
  std::string why_none{};
};

struct Gpu {
  int index = -1;
  std::string name{};
  std::string bus_id{};  ///< Tells GPUs apart where each rank is shown only its own, as number 0.
  Index free_bytes = 0;
};

/// Makes no context, so another process can still open a GPU that is in exclusive mode.
GpuCount count_gpus();

/// Makes a GPU current. Throws DeviceError if this build's kernels cannot run on it.
Gpu select_gpu(int index);

/// The versions of the CUDA runtime and driver, in words.
std::string cuda_versions();

}  // namespace halox::kernels
