// The environment variables that steer the stand-in. docs/testing.md lists them.
#pragma once

#include <cstdlib>
#include <map>
#include <string>

namespace emulator {

inline std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Counts one occasion for a fault, and says whether it strikes. HALOX_EMULATED_FAULT lists faults between commas:
/// NAME strikes always, and NAME:N from its Nth occasion on.
inline bool fault_strikes(const std::string& name) {
  static const std::string faults = "," + setting("HALOX_EMULATED_FAULT", "") + ",";
  static std::map<std::string, long> occasions;
  if (faults.size() == 2) return false;
  if (faults.find("," + name + ",") != std::string::npos) return true;
  const std::size_t counted = faults.find("," + name + ":");
  return counted != std::string::npos && ++occasions[name] >= std::stol(faults.substr(counted + name.size() + 2));
}

}  // namespace emulator
