#include "comm/methods/registry.hpp"

namespace halox::detail {

const MethodInfo& method_named(std::string_view name) {
  std::string known = "auto";
  for (const MethodInfo& info : methods) {
    if (info.name == name) return info;
    known += ", " + std::string(info.name);
  }
  throw UsageError("there is no exchange method '" + std::string(name) + "'; use one of " + known);
}

void MethodDeleter::abandon(void* method) {
  static auto* const abandoned = new std::vector<void*>;  // Stays reachable, so leak checkers stay quiet.
  abandoned->push_back(method);
}

}  // namespace halox::detail
