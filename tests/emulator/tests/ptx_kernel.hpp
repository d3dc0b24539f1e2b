// Runs a few lines of PTX on the interpreter alone.
#pragma once

#include <fmt/format.h>

#include <cstring>
#include <functional>
#include <optional>

#include "tests/emulator/ptx/grid.hpp"
#include "tests/emulator/ptx/module.hpp"

namespace emulator::ptx {

/// In `body`, %data is the address of `words`, %t the thread's number in the grid, and %mine the address of word %t.
/// %a to %e and %p to %r are free; the interpreter lets a register hold any type.
struct PtxKernel {
  static constexpr u64 address = 0x10000;

  std::string body;
  std::vector<u64> words = std::vector<u64>(1);
  Launch launch{};
  std::string module{};  ///< Functions and variables.
  Counts counts{};
  std::function<void(std::vector<u64>& words)> while_asleep{};

  /// Of the lines before and after `body`.
  static constexpr u64 own_instructions = 5;

  std::optional<Fault> run() {
    const std::string text = fmt::format(R"(
      .version 8.0
      .target sm_80
      {}
      .visible .entry test(.param .u64 data) {{
        .reg .b64 %data, %t, %mine, %a, %b, %c, %d, %e;
        .reg .pred %p, %q, %r;
        ld.param.u64 %data, [data];
        mad.lo.u32 %t, %ctaid.x, %ntid.x, %tid.x;
        mul.wide.u32 %mine, %t, 8;
        add.u64 %mine, %mine, %data;
        {}
        ret;
      }})",
                                         module, body);
    launch.parameters.resize(sizeof address);
    std::memcpy(launch.parameters.data(), &address, sizeof address);
    const Region memory{address, words.size() * sizeof(u64), reinterpret_cast<std::byte*>(words.data())};
    Module parsed(text);
    try {
      for (Grid grid(parsed.kernel("test"), launch, {memory}, counts); !grid.resume();) while_asleep(words);
    } catch (const Fault& fault) {
      return fault;
    }
    return std::nullopt;
  }
};

}  // namespace emulator::ptx
