#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace halox::detail {

/// Empty if the variable is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Every variable, as NAME=VALUE.
inline std::vector<std::string> whole_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

}  // namespace halox::detail
