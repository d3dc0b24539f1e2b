#pragma once

#include <string>

#include "halox/index.hpp"

namespace halox::detail {

/// "64 x 32", leaving out trailing axes of one.
inline std::string dimensions(const Index3& extents) {
  std::string text = std::to_string(extents[0]);
  if (extents[1] != 1 || extents[2] != 1) text += " x " + std::to_string(extents[1]);
  if (extents[2] != 1) text += " x " + std::to_string(extents[2]);
  return text;
}

}  // namespace halox::detail
