// The environment variables that steer the stand-in. docs/testing.md lists them.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace emulator {

inline std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Counts one occasion for a fault, and says whether it strikes. HALOX_EMULATED_FAULT=NAME:N makes it strike from
/// the Nth occasion on, and NAME alone always.
inline bool fault_strikes(std::string_view name) {
  static const std::string fault = setting("HALOX_EMULATED_FAULT", "");
  static long occasions = 0;
  const std::size_t colon = fault.find(':');
  if (std::string_view(fault).substr(0, colon) != name) return false;
  return colon == std::string::npos || ++occasions >= std::atol(fault.c_str() + colon + 1);
}

}  // namespace emulator
