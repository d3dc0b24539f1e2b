// Picks the instruction set at run time, because login and compute nodes often differ.
#include <algorithm>

#include "halox/error.hpp"
#include "kernels/stencil/cpu/vector_kernels.hpp"

namespace halox::kernels {

std::vector<std::string> built_instruction_sets() {
#ifdef __x86_64__
  return {"avx512", "avx2", "baseline"};
#else
  return {"baseline"};
#endif
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) names.emplace_back("avx512");
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) names.emplace_back("avx2");
#endif
  names.emplace_back("baseline");
  return names;
}

std::string instruction_set_for(const std::string& name) {
  const std::vector<std::string> usable = instruction_sets();
  if (name.empty()) return usable.front();
  if (std::ranges::find(usable, name) != usable.end()) return name;
  throw UnavailableError("this CPU cannot run " + name + " code; use auto, or " + usable.front());
}

template <class T>
VectorKernels<T> vector_kernels(const Stencil& stencil, const std::string& instruction_set) {
  [[maybe_unused]] const std::string name = instruction_set_for(instruction_set);
#ifdef __x86_64__
  if (name == "avx512") return vector_kernels_for<InstructionSet::avx512, T>(stencil);
  if (name == "avx2") return vector_kernels_for<InstructionSet::avx2, T>(stencil);
#endif
  return vector_kernels_for<InstructionSet::baseline, T>(stencil);
}

template VectorKernels<float> vector_kernels(const Stencil&, const std::string&);
template VectorKernels<double> vector_kernels(const Stencil&, const std::string&);

}  // namespace halox::kernels
