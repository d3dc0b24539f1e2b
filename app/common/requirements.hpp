// What --require names.
#pragma once

#include <string>
#include <vector>

#include "halox/view.hpp"

namespace halox::app {

struct Requirement {
  std::string check;
  Memory memory = Memory::host;

  /// "p2p on device memory"
  [[nodiscard]] std::string text() const;
};

/// Throws bad input unless each word is CHECK:MEMORY, with one of those checks.
std::vector<Requirement> requirements_in(const std::vector<std::string>& words, const std::vector<std::string>& checks);

}  // namespace halox::app
