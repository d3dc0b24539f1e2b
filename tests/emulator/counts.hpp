// What a rank has asked of its GPU. With HALOX_EMULATED_COUNTS=PREFIX it goes to PREFIX.RANK.json as the rank ends.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/emulator/ptx/grid.hpp"

namespace emulator {

struct Counts {
  int rank = 0;
  std::uint64_t calls = 0;
  std::uint64_t launches = 0;
  std::uint64_t host_waits = 0;
  std::uint64_t copied_bytes = 0;                       ///< Between the host and the GPU.
  std::map<std::string, ptx::Counts> kernels{};         ///< By mangled name.
  std::map<std::string, std::uint64_t> driver_calls{};  ///< Into libcuda.so.1, by name.
  std::vector<std::string> trace{};
};

Counts& counts();
bool counts_are_wanted();

/// With HALOX_EMULATED_TRACE=on, adds to the list of what the host did, in order.
void trace(std::string_view action, std::optional<int> stream = {});

/// "halox::sweep<float>(Arguments)" for its mangled name.
std::string demangled(const std::string& name);

}  // namespace emulator
