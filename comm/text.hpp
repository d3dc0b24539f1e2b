// Small pieces of messages.
#pragma once

#include <cstdlib>
#include <string>

#include "halox/box.hpp"

namespace halox::detail {

/// "64 x 32", leaving out trailing axes of one.
inline std::string dimensions(const Index3& extents) {
  std::string text = std::to_string(extents[0]);
  if (extents[1] != 1 || extents[2] != 1) text += " x " + std::to_string(extents[1]);
  if (extents[2] != 1) text += " x " + std::to_string(extents[2]);
  return text;
}

/// Empty if the variable is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace halox::detail
