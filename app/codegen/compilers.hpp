// The machine's C++ compiler, and NVRTC. Both are looked for only when there is something to compile.
#pragma once

#include <stdexcept>
#include <vector>

#include "kernels/stage/system.hpp"

namespace halox::app {

/// There is no compiler, or it has failed.
struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Compiled {
  kernels::StageCode code;
  std::string compiler{};
};

/// With these, any compiler gives the same bits.
std::vector<std::string> cpu_flags(const std::string& instruction_set);
std::vector<std::string> gpu_flags();

/// By $HALOX_CXX, or else the first of c++, g++ and clang++ on the PATH.
Compiled compile_for_cpu(const std::string& source, const std::string& instruction_set);

/// `capability` is as in 90 for 9.0.
Compiled compile_for_gpu(const std::string& source, int capability);
/// Empty if it can be loaded.
std::string why_no_nvrtc();
/// Of the toolkit that halox was built with, which is also NVRTC's; 0 without one.
int cuda_major_version();

}  // namespace halox::app
