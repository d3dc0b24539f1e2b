#include "tests/emulator/ptx/instructions/handlers.hpp"

#include <cfenv>

#include "tests/emulator/ptx/warp.hpp"

namespace emulator::ptx {
namespace {

Handler find_handler(std::string_view text, Instruction& instruction, const Program& program) {
  const std::size_t dot = text.rfind('.');
  if (dot == std::string_view::npos) return text == "trap" ? trap : nullptr;
  const Opcode opcode{text.substr(0, dot), text.substr(dot + 1)};
  if (text.starts_with("cp.async.")) return async_copy_handler(opcode, instruction, program);
  for (const auto family :
       {move_handler, bit_handler, integer_handler, float_handler, comparison_handler, conversion_handler}) {
    if (const Handler handler = family(opcode, instruction)) return handler;
  }
  const Handler handler = memory_handler(opcode, instruction);
  return handler != nullptr ? handler : warp_handler(opcode, instruction);
}

template <int Mode>
void with_rounding(Warp& warp, const Instruction& instruction, Mask lanes) {
  std::fesetround(Mode);
  instruction.to_nearest(warp, instruction, lanes);
  std::fesetround(FE_TONEAREST);
}

}  // namespace

void trap(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.fail(Fault::Kind::trap, "a trap", instruction, first_lane(lanes));
}

std::string choose_handler(std::string_view opcode, Instruction& instruction, const Program& program) {
  for (const auto& [modifier, directed] : {std::pair<std::string_view, Handler>{".rz.", with_rounding<FE_TOWARDZERO>},
                                           {".rm.", with_rounding<FE_DOWNWARD>},
                                           {".rp.", with_rounding<FE_UPWARD>}}) {
    if (const std::size_t at = opcode.find(modifier); at != std::string_view::npos) {
      instruction.to_nearest =
          find_handler(std::string(opcode).replace(at, modifier.size(), ".rn."), instruction, program);
      instruction.run = directed;
      return instruction.to_nearest != nullptr ? "" : "not implemented";
    }
  }
  instruction.run = find_handler(opcode, instruction, program);
  if (instruction.run != nullptr) return "";
  for (const std::string_view fusable : {"add.f32", "add.f64", "sub.f32", "sub.f64", "mul.f32", "mul.f64"}) {
    if (opcode == fusable) return "ptxas may fuse this, so the PTX does not settle its bits; compile with --fmad=false";
  }
  return "not implemented";
}

}  // namespace emulator::ptx
