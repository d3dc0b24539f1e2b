// Loads, stores, atomics, fences and prefetches. One warp runs at a time, so every access is in order and at once
// visible.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "tests/emulator/ptx/instructions/addresses.hpp"
#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

template <class T>
T read(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class T>
void write(std::byte* place, T value) {
  std::memcpy(place, &value, sizeof value);
}

template <class T>
void load(Warp& warp, const Instruction& instruction, Mask lanes) {
  const u64 size = sizeof(T) * instruction.out.size();
  if (const std::byte* common = locate_common_parameter(warp, instruction, lanes, size)) {  // Most loads are these.
    for (const Operand target : instruction.out) {
      Row values;
      values.fill(to_word(read<T>(std::exchange(common, common + sizeof(T)))));
      warp.assign(target, values, lanes);
    }
    return;
  }
  const Places places = locate(warp, instruction, lanes, size, Access::read);
  for (std::size_t n = 0; n < instruction.out.size(); ++n) {
    Row values;
    for (int lane = 0; lane < warp_size; ++lane) values[lane] = to_word(read<T>(places[lane] + n * sizeof(T)));
    warp.assign(instruction.out[n], values, lanes);
  }
}

template <class T>
void store(Warp& warp, const Instruction& instruction, Mask lanes) {
  const std::size_t width = instruction.in.size() - 1;
  const Places places = locate(warp, instruction, lanes, sizeof(T) * width, Access::write);
  for (std::size_t n = 0; n < width; ++n) {
    const Row& values = warp[instruction.in[1 + n]];
    for (int lane = 0; lane < warp_size; ++lane) write(places[lane] + n * sizeof(T), from_word<T>(values[lane]));
  }
}

/// `Update` makes the new value from the old one and two operands, of which only cas has a second.
template <class T, class Update>
Handler atomic(Update /*update*/) {
  return [](Warp& warp, const Instruction& instruction, Mask lanes) {
    const Places places = locate(warp, instruction, lanes, sizeof(T), Access::write);
    Row before{};
    for (int turn = 0; turn < warp_size; ++turn) {
      const int lane = warp.block->launch.order == Order::forward ? turn : warp_size - 1 - turn;
      if (!has_lane(lanes, lane)) continue;
      const T old = read<T>(places[lane]);
      const auto operand = [&](Operand from) { return from_word<T>(warp[from][lane]); };
      write(places[lane], static_cast<T>(Update{}(old, operand(instruction.in[1]), operand(instruction.in.back()))));
      before[lane] = to_word(old);
    }
    if (!instruction.out.empty()) warp.assign(instruction.out[0], before, lanes);
  };
}

float flushed(float value) { return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value; }

template <class T>
Handler atomic_operation(std::string_view operation, Space space) {
  if constexpr (std::floating_point<T>) {
    if (operation != "add") return nullptr;
    if constexpr (std::same_as<T, float>) {  // In global memory it flushes subnormals.
      if (space != Space::shared) return atomic<T>([](T old, T a, T) { return flushed(flushed(old) + flushed(a)); });
    }
    return atomic<T>([](T old, T a, T) { return old + a; });
  } else {
    if (operation == "add") return atomic<T>([](T old, T a, T) { return to_word(old) + to_word(a); });
    if (operation == "min") return atomic<T>([](T old, T a, T) { return std::min(old, a); });
    if (operation == "max") return atomic<T>([](T old, T a, T) { return std::max(old, a); });
    if (operation == "and") return atomic<T>([](T old, T a, T) { return old & a; });
    if (operation == "or") return atomic<T>([](T old, T a, T) { return old | a; });
    if (operation == "xor") return atomic<T>([](T old, T a, T) { return old ^ a; });
    if (operation == "exch") return atomic<T>([](T, T a, T) { return a; });
    if (operation == "cas") return atomic<T>([](T old, T expected, T a) { return old == expected ? a : old; });
    if (operation == "inc") return atomic<T>([](T old, T limit, T) { return old >= limit ? 0 : old + 1; });
    if (operation == "dec") {
      return atomic<T>([](T old, T limit, T) { return old == 0 || old > limit ? limit : old - 1; });
    }
    return nullptr;
  }
}

/// What the modifiers of an access say, without those for ordering and caching.
struct Modifiers {
  Space space = Space::generic;
  std::size_t width = 1;
  std::vector<std::string_view> others{};
};

Modifiers modifiers_in(std::string_view operation) {
  const std::map<std::string_view, Space> spaces{{"global", Space::global}, {"const", Space::global},
                                                 {"shared", Space::shared}, {"shared::cta", Space::shared},
                                                 {"local", Space::local},   {"param", Space::parameter}};
  constexpr std::array without_effect{"volatile", "weak", "relaxed", "acquire", "release", "acq_rel",
                                      "cta",      "gpu",  "sys",     "nc",      "ca",      "cg",
                                      "cs",       "lu",   "cv",      "wb",      "wt"};
  Modifiers modifiers;
  for (std::size_t dot = operation.find('.'); dot != std::string_view::npos;) {
    const std::size_t next = operation.find('.', dot + 1);
    const std::string_view word = operation.substr(dot + 1, next - dot - 1);
    if (spaces.contains(word)) {
      modifiers.space = spaces.at(word);
    } else if (word == "v2" || word == "v4") {
      modifiers.width = word == "v2" ? 2 : 4;
    } else if (std::ranges::count(without_effect, word) == 0) {
      modifiers.others.push_back(word);
    }
    dot = next;
  }
  return modifiers;
}

}  // namespace

Handler memory_handler(const Opcode& opcode, Instruction& instruction) {
  const std::string_view name = opcode.operation.substr(0, opcode.operation.find('.'));
  if (name == "membar" || name == "prefetch" || opcode.operation == "fence.sc" || opcode.operation == "fence.acq_rel") {
    return [](Warp&, const Instruction&, Mask) {};
  }
  const Modifiers modifiers = modifiers_in(opcode.operation);
  // An address that names a variable has that one's space already.
  if (instruction.space == Space::generic) instruction.space = modifiers.space;

  if (name == "atom" || name == "red") {
    if (modifiers.others.size() != 1 || modifiers.width != 1) return nullptr;
    const std::string_view operation = modifiers.others.front();
    if (!has_operands(instruction, name == "atom" ? 1 : 0, operation == "cas" ? 3 : 2)) return nullptr;
    return with_type<u32, u64, s32, s64, float, double>(
        opcode.type, [&]<class T>(T) { return atomic_operation<T>(operation, instruction.space); });
  }
  const bool loads = name == "ld" && has_operands(instruction, modifiers.width, 1);
  const bool stores = name == "st" && has_operands(instruction, 0, 1 + modifiers.width);
  if (!modifiers.others.empty() || (!loads && !stores)) return nullptr;
  return with_type<u8, u16, u32, u64, s8, s16, s32, s64, float, double>(
      opcode.type, [&]<class T>(T) -> Handler { return loads ? load<T> : store<T>; });
}

}  // namespace emulator::ptx
