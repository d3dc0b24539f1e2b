// Logic, shifts and bit fields.
#include <algorithm>

#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// Shifts beyond the width are clamped to it.
template <class T>
T shifted_right(T value, u32 by) {
  if constexpr (std::signed_integral<T>) return static_cast<T>(value >> std::min(by, bits_in<T> - 1));
  return by < bits_in<T> ? static_cast<T>(value >> by) : T{0};
}

template <class T>
u64 extracted(T value, u8 position, u8 length) {
  if (length == 0) return 0;
  const u64 field = to_word(shifted_right(value, position)) & low_bits(length);
  const bool negative = std::signed_integral<T> && (field >> (std::min<u32>(length, 64) - 1) & 1U) != 0;
  return negative ? field | ~low_bits(length) : field;
}

u64 inserted(u64 field, u64 into, u8 position, u8 length) {
  if (position >= 64) return into;
  const u64 mask = low_bits(length) << position;
  return (into & ~mask) | (field << position & mask);
}

/// Each of four nibbles picks one of the eight bytes, and its top bit asks for that byte's sign instead.
u32 permuted(u32 low, u32 high, u32 nibbles) {
  u32 result = 0;
  for (u32 n = 0; n < 4; ++n, nibbles >>= 4U) {
    const auto byte = static_cast<u8>((u64{high} << 32U | low) >> 8 * (nibbles & 7U));
    result |= ((nibbles & 8U) == 0 ? byte : byte >= 0x80 ? 0xffU : 0U) << 8 * n;
  }
  return result;
}

template <class T>
T reversed(T value) {
  T result = 0;
  for (u32 bit = 0; bit < bits_in<T>; ++bit) result |= (value >> bit & 1U) << (bits_in<T> - 1 - bit);
  return result;
}

u64 joined(u32 low, u32 high) { return u64{high} << 32U | low; }

Handler of_32_bits(std::string_view operation, const Instruction& it) {
  if (operation == "prmt") return lanewise(it, [](u32 a, u32 b, u32 c) { return permuted(a, b, c); });
  if (operation == "shf.l.wrap") return lanewise(it, [](u32 a, u32 b, u32 n) { return joined(a, b) << n % 32 >> 32U; });
  if (operation == "shf.r.wrap") return lanewise(it, [](u32 a, u32 b, u32 n) { return joined(a, b) >> n % 32; });
  if (operation == "shf.l.clamp") {
    return lanewise(it, [](u32 a, u32 b, u32 n) { return joined(a, b) << std::min(n, 32U) >> 32U; });
  }
  if (operation == "shf.r.clamp") {
    return lanewise(it, [](u32 a, u32 b, u32 n) { return joined(a, b) >> std::min(n, 32U); });
  }
  return nullptr;
}

template <class T>
Handler of_whole_words(std::string_view operation, const Instruction& it) {
  if (operation == "clz") return lanewise(it, [](T a) { return std::countl_zero(a); });
  if (operation == "popc") return lanewise(it, [](T a) { return std::popcount(a); });
  if (operation == "brev") return lanewise(it, [](T a) { return reversed(a); });
  if (operation == "bfi") return lanewise(it, [](u64 a, u64 b, u8 c, u8 d) { return inserted(a, b, c, d); });
  return bits_in<T> == 32 ? of_32_bits(operation, it) : nullptr;
}

}  // namespace

Handler bit_handler(const Opcode& opcode, const Instruction& instruction) {
  const std::string_view operation = opcode.operation;
  const std::string_view type = opcode.type;
  if (operation == "shr") {
    return with_type<u16, u32, u64, s16, s32, s64>(
        type, [&]<class T>(T) { return lanewise(instruction, [](T a, u32 by) { return shifted_right(a, by); }); });
  }
  if (operation == "bfe") {
    return with_type<u32, u64, s32, s64>(
        type, [&]<class T>(T) { return lanewise(instruction, [](T a, u8 b, u8 c) { return extracted(a, b, c); }); });
  }
  if (type != "pred" && type != "b16" && type != "b32" && type != "b64") return nullptr;
  // The low bits of these do not depend on the width.
  if (operation == "and") return lanewise(instruction, [](u64 a, u64 b) { return a & b; });
  if (operation == "or") return lanewise(instruction, [](u64 a, u64 b) { return a | b; });
  if (operation == "xor") return lanewise(instruction, [](u64 a, u64 b) { return a ^ b; });
  if (operation == "not") return lanewise(instruction, [](u64 a) { return ~a; });
  if (operation == "shl") return lanewise(instruction, [](u64 a, u32 by) { return by < 64 ? a << by : 0; });
  return with_type<u32, u64>(type, [&]<class T>(T) { return of_whole_words<T>(operation, instruction); });
}

}  // namespace emulator::ptx
