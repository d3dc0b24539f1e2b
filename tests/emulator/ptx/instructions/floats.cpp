// Floating-point arithmetic whose result IEEE 754 settles. A card's approximations have bits of their own, and
// are left out.
#include <cmath>

#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

/// -0 comes before +0.
template <class T>
bool comes_before(T a, T b) {
  return a < b || (a == b && std::signbit(a));
}

template <class T>
Handler float_arithmetic(std::string_view operation, const Instruction& it) {
  if (operation == "add.rn") return lanewise(it, [](T a, T b) { return a + b; });
  if (operation == "sub.rn") return lanewise(it, [](T a, T b) { return a - b; });
  if (operation == "mul.rn") return lanewise(it, [](T a, T b) { return a * b; });
  if (operation == "div.rn") return lanewise(it, [](T a, T b) { return a / b; });
  if (operation == "fma.rn") return lanewise(it, [](T a, T b, T c) { return std::fma(a, b, c); });
  if (operation == "rcp.rn") return lanewise(it, [](T a) { return 1 / a; });
  if (operation == "sqrt.rn") return lanewise(it, [](T a) { return std::sqrt(a); });
  if (operation == "neg") return lanewise(it, [](T a) { return -a; });
  if (operation == "abs") return lanewise(it, [](T a) { return std::abs(a); });
  if (operation == "copysign") return lanewise(it, [](T sign, T magnitude) { return std::copysign(magnitude, sign); });
  if (operation == "min") return lanewise(it, [](T a, T b) { return std::isnan(b) || comes_before(a, b) ? a : b; });
  if (operation == "max") return lanewise(it, [](T a, T b) { return std::isnan(b) || comes_before(b, a) ? a : b; });
  return nullptr;
}

}  // namespace

Handler float_handler(const Opcode& opcode, const Instruction& instruction) {
  return with_type<float, double>(opcode.type,
                                  [&]<class T>(T) { return float_arithmetic<T>(opcode.operation, instruction); });
}

}  // namespace emulator::ptx
