// Which systems a GPU takes through several steps in one pass over memory.
#pragma once

#include "kernels/stage/system.hpp"

namespace halox::kernels {

/// 1 for a system that has no fused kernel.
int steps_in_a_gpu_pass(const System& system);

inline std::string fused_kernel_name(int stage) { return "fused_" + kernel_name(stage); }

}  // namespace halox::kernels
