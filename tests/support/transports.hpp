// Each method, with each place of the arrays and the buffers, as a test's parameter.
#pragma once

#include "tests/support/ranks.hpp"

namespace halox::tests {

enum class Transport { host_arrays, staged, automatic };
using MethodAndTransport = std::tuple<std::string, Transport>;

inline std::vector<MethodAndTransport> methods_and_transports() {
  std::vector<MethodAndTransport> all;
  for (const std::string& method : methods_built()) {
    const bool takes_host_memory = memories_for(method).front() == Memory::host;
    if (takes_host_memory) all.emplace_back(method, Transport::host_arrays);
    if (memories().size() == 1) continue;
    if (takes_host_memory) all.emplace_back(method, Transport::staged);
    all.emplace_back(method, Transport::automatic);
  }
  return all;
}

inline std::string transport_name(const testing::TestParamInfo<MethodAndTransport>& info) {
  return test_name({std::get<0>(info.param), 0}) +
         std::array{"_host", "_staged", "_automatic"}[static_cast<int>(std::get<1>(info.param))];
}

inline Options options_for(const MethodAndTransport& choice) {
  const auto& [method, transport] = choice;
  return {.memory = transport == Transport::host_arrays ? Memory::host : Memory::device,
          .method = method,
          .buffers = transport == Transport::staged ? Buffers::host : Buffers::automatic,
          .timeout = 60};
}

/// Staging gives the right values too, so a test of device buffers must see that it has them. Collective.
inline void expect_path(MPI_Comm comm, const Options& options, const Path& path) {
  EXPECT_EQ(path.method, options.method);
  if (options.memory == Memory::host || options.buffers == Buffers::host) {
    EXPECT_EQ(path.buffers, Memory::host);
  } else if (const std::optional<bool> direct = takes_device_memory(comm, options.method)) {
    EXPECT_EQ(path.buffers == Memory::device, *direct) << path.reason;
  }
}

/// So that each draws other scenarios.
inline Index first_seed_for(const MethodAndTransport& choice) {
  const auto& [method, transport] = choice;
  const std::vector<std::string> methods = methods_built();
  return 100 * (static_cast<int>(transport) + 3 * (std::ranges::find(methods, method) - methods.begin()));
}

}  // namespace halox::tests
