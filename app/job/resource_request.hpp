#pragma once

#include <optional>
#include <string>
#include <vector>

namespace halox::app {

enum class BackendKind { cpu, cuda };

/// The hardware that a run asks for. What is empty is left to halox.
struct ResourceRequest {
  std::optional<BackendKind> backend;
  std::vector<int> devices;
  std::optional<int> threads;
  std::string instruction_set;
};

}  // namespace halox::app
