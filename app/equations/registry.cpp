// The list of equations.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/equations/equation.hpp"

namespace halox::app {

// A new equation is one file in this folder, and its name in this line.
#define HALOX_EQUATIONS heat(), poisson(), wave(), custom()

EquationType HALOX_EQUATIONS;

namespace {

const std::vector<EquationType>& equation_types() {
  static const std::vector<EquationType> types{HALOX_EQUATIONS};
  return types;
}

}  // namespace

const EquationType* read_equation_type(const Value& section) {
  std::vector<std::string> names;
  std::vector<std::string> keys{"type"};
  for (const EquationType& type : equation_types()) {
    names.push_back(type.name);
    for (const std::string& key : type.keys) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  section.allow_keys(keys);
  const std::optional<std::string> name = section.required("type", "heat").choice(names);
  if (!name) return nullptr;

  const EquationType& type = *std::ranges::find(equation_types(), *name, &EquationType::name);
  for (const std::string& key : keys) {
    if (key != "type" && section[key] && std::ranges::count(type.keys, key) == 0) {
      section[key].complain(
          fmt::format("{} does not use this key; remove it. Its keys are {}", *name, fmt::join(type.keys, ", ")));
    }
  }
  return &type;
}

}  // namespace halox::app
