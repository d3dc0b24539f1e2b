#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace emulator {

/// A status that halox itself never ends with.
constexpr int cannot_emulate_status = 70;

/// For what the emulator cannot do. An error code would let the program fall back, and hide the gap.
[[noreturn]] inline void stop(const std::string& reason) {
  std::fprintf(stderr, "emulator: %s\n", reason.c_str());
  std::_Exit(cannot_emulate_status);
}

}  // namespace emulator
