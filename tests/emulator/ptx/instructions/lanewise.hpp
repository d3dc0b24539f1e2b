// Turns a function of one lane's operands into a handler for a whole warp.
#pragma once

#include <concepts>
#include <utility>

#include "tests/emulator/ptx/instructions/handlers.hpp"
#include "tests/emulator/ptx/warp.hpp"

namespace emulator::ptx {

template <class T>
constexpr u32 bits_in = 8 * sizeof(T);

template <class T>
constexpr T from_word(u64 word) {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<float>(static_cast<u32>(word));
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<double>(word);
  } else if constexpr (std::same_as<T, bool>) {
    return (word & 1U) != 0;
  } else {
    return static_cast<T>(word);
  }
}

/// A signed value is extended, as PTX has it for a register that is wider than the instruction's type.
template <class T>
constexpr u64 to_word(T value) {
  if constexpr (std::same_as<T, float>) {
    return std::bit_cast<u32>(value);
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<u64>(value);
  } else {
    return static_cast<u64>(value);  // NOLINT(bugprone-signed-char-misuse)
  }
}

inline bool has_operands(const Instruction& instruction, std::size_t out, std::size_t in) {
  return instruction.out.size() == out && instruction.in.size() == in;
}

template <class Function, class Result, class... Arguments, std::size_t... N>
Handler lanewise(Result (Function::* /*call*/)(Arguments...) const, std::index_sequence<N...> /*operands*/) {
  return [](Warp& warp, const Instruction& instruction, Mask lanes) {
    const std::array<const Row*, sizeof...(N)> in{&warp[instruction.in[N]]...};
    Row result;
    for (int lane = 0; lane < warp_size; ++lane) {
      result[lane] = to_word(Function{}(from_word<Arguments>((*in[N])[lane])...));
    }
    warp.assign(instruction.out[0], result, lanes);
  };
}

template <class Function, class Result, class... Arguments>
constexpr std::size_t arity(Result (Function::* /*call*/)(Arguments...) const) {
  return sizeof...(Arguments);
}

/// The lambda's parameters give the operands their types. It also runs on idle lanes, so it must be defined for all
/// values. Null if the instruction has other operands.
template <class Lambda>
Handler lanewise(const Instruction& instruction, Lambda /*of_one_lane*/) {
  constexpr std::size_t operands = arity(&Lambda::operator());
  if (!has_operands(instruction, 1, operands)) return nullptr;
  return lanewise(&Lambda::operator(), std::make_index_sequence<operands>{});
}

template <class T>
std::string name_of_type() {
  return (std::floating_point<T> ? "f" : std::signed_integral<T> ? "s" : "u") + std::to_string(bits_in<T>);
}

/// Returns choose(T{}) for the one of `Types` that `type` names, or null. A b-type counts as unsigned.
template <class... Types, class Choose>
Handler with_type(std::string_view type, Choose choose) {
  const std::string name = type.starts_with('b') ? "u" + std::string(type.substr(1)) : std::string(type);
  Handler handler = nullptr;
  ((handler = name == name_of_type<Types>() ? choose(Types{}) : handler), ...);
  return handler;
}

}  // namespace emulator::ptx
