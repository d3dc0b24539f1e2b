// The compiled stages of a system.
#pragma once

#include <string>

namespace halox::kernels {

/// A shared library for the CPU. For a GPU, machine code, and PTX for a card that cannot run that.
struct StageCode {
  std::string machine_code;
  std::string ptx{};
};

inline std::string kernel_name(int stage) { return "stage_" + std::to_string(stage); }

}  // namespace halox::kernels
