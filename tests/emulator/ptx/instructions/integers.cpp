// Integer arithmetic.
#include <algorithm>

#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

__extension__ using u128 = unsigned __int128;

template <class T>
u64 high_half_of_product(T a, T b) {
  if constexpr (bits_in<T> < 64) {
    return to_word(a) * to_word(b) >> bits_in<T>;
  } else {
    return static_cast<u64>(static_cast<u128>(a) * static_cast<u128>(b) >> 64U);
  }
}

template <class T, bool Remainder>
void divide(Warp& warp, const Instruction& instruction, Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    const T a = from_word<T>(warp[instruction.in[0]][lane]);
    const T b = from_word<T>(warp[instruction.in[1]][lane]);
    if (b == 0) warp.fail(Fault::Kind::undefined_behaviour, "a division by zero", instruction, lane);
    u64& result = warp.registers[instruction.out[0]][lane];
    if (std::signed_integral<T> && b == static_cast<T>(-1)) {  // The lowest value would trap on the host.
      result = Remainder ? 0 : -to_word(a);
    } else {
      result = to_word(static_cast<T>(Remainder ? a % b : a / b));
    }
  });
}

template <class Unsigned, bool Subtracts, bool ReadsCarry, bool WritesCarry>
void add_with_carry(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Row& first = warp[instruction.in[0]];
  const Row& second = warp[instruction.in[1]];
  const Row& carry_in = warp[carry];
  Row result;
  Row carry_out;
  for (int lane = 0; lane < warp_size; ++lane) {
    const auto a = static_cast<Unsigned>(first[lane]);
    const auto b = static_cast<Unsigned>(second[lane]);
    const auto c = static_cast<Unsigned>(ReadsCarry ? carry_in[lane] & 1U : 0);
    const Unsigned partial = Subtracts ? a - b : a + b;
    const Unsigned whole = Subtracts ? partial - c : partial + c;
    result[lane] = whole;
    carry_out[lane] = Subtracts ? u64{a < b} | u64{partial < c} : u64{partial < a} | u64{whole < c};
  }
  warp.assign(instruction.out[0], result, lanes);
  if (WritesCarry) warp.assign(carry, carry_out, lanes);
}

template <class Unsigned>
Handler carrying(std::string_view operation) {
  if (operation == "add.cc") return add_with_carry<Unsigned, false, false, true>;
  if (operation == "addc") return add_with_carry<Unsigned, false, true, false>;
  if (operation == "addc.cc") return add_with_carry<Unsigned, false, true, true>;
  if (operation == "sub.cc") return add_with_carry<Unsigned, true, false, true>;
  if (operation == "subc") return add_with_carry<Unsigned, true, true, false>;
  if (operation == "subc.cc") return add_with_carry<Unsigned, true, true, true>;
  return nullptr;
}

/// The low bits of these do not depend on the type.
Handler wrapping(std::string_view operation, const Instruction& it) {
  if (operation == "add") return lanewise(it, [](u64 a, u64 b) { return a + b; });
  if (operation == "sub") return lanewise(it, [](u64 a, u64 b) { return a - b; });
  if (operation == "mul.lo") return lanewise(it, [](u64 a, u64 b) { return a * b; });
  if (operation == "mad.lo") return lanewise(it, [](u64 a, u64 b, u64 c) { return a * b + c; });
  if (operation == "neg") return lanewise(it, [](u64 a) { return -a; });
  return nullptr;
}

template <class T>
Handler integer_arithmetic(std::string_view operation, const Instruction& it) {
  if (operation == "min") return lanewise(it, [](T a, T b) { return b < a ? b : a; });
  if (operation == "max") return lanewise(it, [](T a, T b) { return a < b ? b : a; });
  if (operation == "mul.hi") return lanewise(it, [](T a, T b) { return high_half_of_product(a, b); });
  if constexpr (bits_in<T> < 64) {
    if (operation == "mul.wide") return lanewise(it, [](T a, T b) { return to_word(a) * to_word(b); });
    if (operation == "mad.wide") return lanewise(it, [](T a, T b, u64 c) { return to_word(a) * to_word(b) + c; });
  }
  if constexpr (std::signed_integral<T>) {
    if (operation == "abs") return lanewise(it, [](T a) { return a < 0 ? -to_word(a) : to_word(a); });
  }
  if (const Handler handler = wrapping(operation, it)) return handler;
  if (!has_operands(it, 1, 2)) return nullptr;
  if (operation == "div") return divide<T, false>;
  if (operation == "rem") return divide<T, true>;
  if constexpr (bits_in<T> >= 32) return carrying<std::make_unsigned_t<T>>(operation);
  return nullptr;
}

}  // namespace

Handler integer_handler(const Opcode& opcode, const Instruction& instruction) {
  return with_type<u16, u32, u64, s16, s32, s64>(
      opcode.type, [&]<class T>(T) { return integer_arithmetic<T>(opcode.operation, instruction); });
}

}  // namespace emulator::ptx
