// cvt, whose opcode is cvt.ROUNDING.TO.FROM.
#include <cmath>
#include <limits>

#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

/// Of a whole number, which is clamped to the range of an integer type.
template <class To, class From>
To clamped(From whole) {
  if constexpr (std::floating_point<To>) {
    return whole;
  } else {
    using Limits = std::numeric_limits<To>;
    constexpr auto of_nan = static_cast<To>(bits_in<From> < 64 && bits_in<To> < 64 ? 0 : u64{1} << (bits_in<To> - 1));
    if (std::isnan(whole)) return of_nan;
    if (whole >= static_cast<From>(Limits::max())) return Limits::max();
    return whole <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(whole);
  }
}

template <class To, class From>
Handler to_whole_number(std::string_view rounding, const Instruction& it) {
  if (rounding == "rni") return lanewise(it, [](From a) { return clamped<To>(std::nearbyint(a)); });
  if (rounding == "rzi") return lanewise(it, [](From a) { return clamped<To>(std::trunc(a)); });
  if (rounding == "rmi") return lanewise(it, [](From a) { return clamped<To>(std::floor(a)); });
  if (rounding == "rpi") return lanewise(it, [](From a) { return clamped<To>(std::ceil(a)); });
  return nullptr;
}

template <class To, class From>
Handler conversion(std::string_view rounding, const Instruction& it) {
  if constexpr (std::floating_point<From> && (std::integral<To> || std::same_as<To, From>)) {
    return to_whole_number<To, From>(rounding, it);
  } else {
    constexpr bool rounds = std::floating_point<To> && (std::integral<From> || sizeof(To) < sizeof(From));
    if (rounding != (rounds ? "rn" : "")) return nullptr;
    return lanewise(it, [](From a) { return static_cast<To>(a); });  // NOLINT(bugprone-signed-char-misuse)
  }
}

template <class Choose>
Handler with_any_type(std::string_view type, Choose choose) {
  return with_type<u8, u16, u32, u64, s8, s16, s32, s64, float, double>(type, choose);
}

}  // namespace

Handler conversion_handler(const Opcode& opcode, const Instruction& instruction) {
  constexpr std::string_view prefix = "cvt.";
  if (!opcode.operation.starts_with(prefix)) return nullptr;
  const std::string_view rest = opcode.operation.substr(prefix.size());
  const std::size_t dot = rest.rfind('.');
  const std::string_view rounding = dot == std::string_view::npos ? "" : rest.substr(0, dot);
  return with_any_type(rest.substr(dot + 1), [&]<class To>(To) {
    return with_any_type(opcode.type, [&]<class From>(From) { return conversion<To, From>(rounding, instruction); });
  });
}

}  // namespace emulator::ptx
