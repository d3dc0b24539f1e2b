// setp.
#include <cmath>

#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

/// Those that end in u also hold if an operand is NaN.
template <class T>
Handler float_comparison(std::string_view test, const Instruction& it) {
  if (test == "ne") return lanewise(it, [](T a, T b) { return a < b || a > b; });
  if (test == "equ") return lanewise(it, [](T a, T b) { return !(a < b || a > b); });
  if (test == "neu") return lanewise(it, [](T a, T b) { return a != b; });
  if (test == "ltu") return lanewise(it, [](T a, T b) { return !(a >= b); });
  if (test == "leu") return lanewise(it, [](T a, T b) { return !(a > b); });
  if (test == "gtu") return lanewise(it, [](T a, T b) { return !(a <= b); });
  if (test == "geu") return lanewise(it, [](T a, T b) { return !(a < b); });
  if (test == "nan") return lanewise(it, [](T a, T b) { return std::isunordered(a, b); });
  if (test == "num") return lanewise(it, [](T a, T b) { return !std::isunordered(a, b); });
  return nullptr;
}

template <class T>
Handler comparison(std::string_view test, const Instruction& it) {
  if (test == "eq") return lanewise(it, [](T a, T b) { return a == b; });
  if (test == "lt") return lanewise(it, [](T a, T b) { return a < b; });
  if (test == "le") return lanewise(it, [](T a, T b) { return a <= b; });
  if (test == "gt") return lanewise(it, [](T a, T b) { return a > b; });
  if (test == "ge") return lanewise(it, [](T a, T b) { return a >= b; });
  if constexpr (std::floating_point<T>) {
    return float_comparison<T>(test, it);
  } else {
    return test == "ne" ? lanewise(it, [](T a, T b) { return a != b; }) : nullptr;
  }
}

}  // namespace

Handler comparison_handler(const Opcode& opcode, const Instruction& instruction) {
  constexpr std::string_view prefix = "setp.";
  if (!opcode.operation.starts_with(prefix)) return nullptr;
  return with_type<u16, u32, u64, s16, s32, s64, float, double>(
      opcode.type, [&]<class T>(T) { return comparison<T>(opcode.operation.substr(prefix.size()), instruction); });
}

}  // namespace emulator::ptx
