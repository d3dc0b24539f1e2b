// mov, selp, and conversions between address spaces.
#include "tests/emulator/ptx/instructions/addresses.hpp"
#include "tests/emulator/ptx/instructions/lanewise.hpp"

namespace emulator::ptx {
namespace {

/// Between a register of `Bits` and a vector of its parts.
template <u32 Bits>
void repack(Warp& warp, const Instruction& instruction, Mask lanes) {
  const u64 bits_in_each = Bits / instruction.in.size();
  const u64 bits_out_each = Bits / instruction.out.size();
  Row whole{};
  for (u64 n = 0; n < instruction.in.size(); ++n) {
    const Row& part = warp[instruction.in[n]];
    for (int lane = 0; lane < warp_size; ++lane) {
      whole[lane] |= (part[lane] & ~u64{0} >> (64 - bits_in_each)) << n * bits_in_each;
    }
  }
  for (u64 n = 0; n < instruction.out.size(); ++n) {
    Row part;
    for (int lane = 0; lane < warp_size; ++lane) part[lane] = whole[lane] >> n * bits_out_each;
    warp.assign(instruction.out[n], part, lanes);
  }
}

template <Space Of>
Handler address_conversion(std::string_view operation, const std::string& space, const Instruction& it) {
  if (operation == "cvta." + space) return lanewise(it, [](u64 a) { return a + generic_base(Of); });
  if (operation == "cvta.to." + space) return lanewise(it, [](u64 a) { return a - generic_base(Of); });
  return nullptr;
}

bool fits_a_register(std::string_view type) {
  return type == "pred" || (type.size() == 3 && (type.ends_with("16") || type.ends_with("32") || type.ends_with("64")));
}

}  // namespace

Handler move_handler(const Opcode& opcode, const Instruction& instruction) {
  const auto& [operation, type] = opcode;
  if (!fits_a_register(type)) return nullptr;
  if (operation == "selp") return lanewise(instruction, [](u64 a, u64 b, bool first) { return first ? a : b; });
  if (operation == "mov") {
    if (has_operands(instruction, 1, 1)) return lanewise(instruction, [](u64 a) { return a; });
    if (instruction.in.empty() || (instruction.in.size() != 1 && instruction.out.size() != 1)) return nullptr;
    return type == "b64" ? repack<64> : type == "b32" ? repack<32> : nullptr;
  }
  if (!operation.starts_with("cvta.") || type != "u64") return nullptr;
  for (const Handler handler : {address_conversion<Space::global>(operation, "global", instruction),
                                address_conversion<Space::global>(operation, "const", instruction),
                                address_conversion<Space::shared>(operation, "shared", instruction),
                                address_conversion<Space::local>(operation, "local", instruction),
                                address_conversion<Space::parameter>(operation, "param", instruction)}) {
    if (handler != nullptr) return handler;
  }
  return nullptr;
}

}  // namespace emulator::ptx
