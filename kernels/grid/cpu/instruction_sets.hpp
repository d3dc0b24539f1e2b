// A source whose name ends in _simd.cpp is compiled once for each instruction set. One of them is picked at run time,
// because login and compute nodes often differ.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "halox/error.hpp"

namespace halox::kernels {

enum class InstructionSet { baseline, avx2, avx512 };

/// The names of the instruction sets that halox has code for, best first.
inline std::vector<std::string> built_instruction_sets() {
#ifdef __x86_64__
  return {"avx512", "avx2", "baseline"};
#else
  return {"baseline"};
#endif
}

/// Those that this CPU can run.
inline std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) names.emplace_back("avx512");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) names.emplace_back("avx2");
#endif
  names.emplace_back("baseline");
  return names;
}

/// The best one for an empty name. Throws UnavailableError for one that this CPU cannot run.
inline std::string instruction_set_for(const std::string& name) {
  const std::vector<std::string> usable = instruction_sets();
  if (name.empty()) return usable.front();
  if (std::ranges::find(usable, name) != usable.end()) return name;
  throw UnavailableError("this CPU cannot run " + name + " code; use auto, or " + usable.front());
}

/// Calls the template `get` for the instruction set of that name.
template <class Get>
auto with_instruction_set(const std::string& name, Get get) {
  [[maybe_unused]] const std::string usable = instruction_set_for(name);
#ifdef __x86_64__
  if (usable == "avx512") return get.template operator()<InstructionSet::avx512>();
  if (usable == "avx2") return get.template operator()<InstructionSet::avx2>();
#endif
  return get.template operator()<InstructionSet::baseline>();
}

}  // namespace halox::kernels
