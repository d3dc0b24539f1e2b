// The things that the trial program can try. Each says how it went: "works", "gave wrong data" or "was refused: ...".
#pragma once

#include <string>

#include "comm/methods/registry.hpp"

namespace halox::detail {

/// A method's own calls, around a ring of all ranks. With `memory` as device and a CPU `device`, host memory takes
/// the device's code path, MPI_Win_create included: that is the control of a trial.
std::string try_method(const MethodInfo& info, Memory memory, kernels::Device& device);

/// The bare MPI calls of `ring`, `win-create`, `win-allocate`, `win-shared` or `win-dynamic`, on memory of `device`.
std::string try_calls(const std::string& name, kernels::Device& device);

}  // namespace halox::detail
