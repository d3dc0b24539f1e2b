// Each instruction against values worked out from the PTX manual and IEEE 754.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "tests/emulator/tests/ptx_kernel.hpp"

namespace emulator::ptx {
namespace {

/// Lines that leave their result in %d, or in %p if it is a bool.
template <class T>
void expect(const std::string& lines, T expected) {
  const std::string keep = std::is_same_v<T, bool> ? "selp.u32 %d, 1, 0, %p;" : "";
  PtxKernel kernel{fmt::format("{}; {} st.global.b{} [%data], %d;", lines, keep, 8 * sizeof(T))};
  const std::optional<Fault> fault = kernel.run();
  ASSERT_FALSE(fault) << fault->text;
  u64 bits = 0;
  std::memcpy(&bits, &expected, sizeof expected);
  EXPECT_EQ(kernel.words[0], bits) << lines;
}

std::string text_of(double value) { return fmt::format("0d{:016X}", std::bit_cast<u64>(value)); }
std::string text_of(float value) { return fmt::format("0f{:08X}", std::bit_cast<u32>(value)); }

template <class... Reals>
std::string on(const std::string& opcode, Reals... operands) {
  return opcode + (opcode.starts_with("setp") ? " %p" : " %d") + ((", " + text_of(operands)) + ...);
}

const double not_a_number = std::nan("");

TEST(Instructions, IntegersWrapAtTheirWidth) {
  expect<s32>("add.s32 %d, 2147483647, 1", INT32_MIN);
  expect<u16>("sub.u16 %d, 1, 2", 0xffff);
  expect<s64>("mul.lo.s64 %d, -3, 0x100000001", -0x300000003);
  expect<s32>("mad.lo.s32 %d, 65536, 65537, -1", 65535);
  expect<s32>("neg.s32 %d, 5", -5);
  expect<s32>("abs.s32 %d, 0xfffffff9", 7);
  expect<s64>("abs.s64 %d, 0x8000000000000000", INT64_MIN);
  expect<s32>("min.s32 %d, 0xffffffff, 1", -1);
  expect<u32>("min.u32 %d, 0xffffffff, 1", 1);
  expect<s64>("max.s64 %d, -1, 1", 1);
  expect<u64>("max.u64 %d, -1, 1", UINT64_MAX);
  expect<u64>("add.u32 %a, 0xffffffff, 2; cvt.u64.u32 %d, %a", 1);
}

TEST(Instructions, WideProductsFollowTheSign) {
  expect<s64>("mul.wide.s32 %d, 0xfffffffe, 3", -6);
  expect<u64>("mul.wide.u32 %d, 0xfffffffe, 3", 0x2fffffffa);
  expect<s32>("mul.wide.s16 %d, 0x8000, 2", -65536);
  expect<s64>("mad.wide.s32 %d, -1, 4, 0x100000000", 0xfffffffc);
  expect<s32>("mul.hi.s32 %d, -2, 0x40000000", -1);
  expect<u32>("mul.hi.u32 %d, -2, 0x40000000", 0x3fffffff);
  expect<u64>("mul.hi.u64 %d, -1, -1", UINT64_MAX - 1);
  expect<s64>("mul.hi.s64 %d, -1, -1", 0);
}

TEST(Instructions, DivisionTruncates) {
  expect<s32>("div.s32 %d, -7, 2", -3);
  expect<s64>("rem.s64 %d, -7, 2", -1);
  expect<u32>("div.u32 %d, -7, 2", 0x7ffffffc);
  expect<u64>("rem.u64 %d, -1, 10", 5);
  expect<s64>("div.s64 %d, 0x8000000000000000, -1", INT64_MIN);
  expect<s32>("rem.s32 %d, 0x80000000, -1", 0);
}

TEST(Instructions, CarriesAndBorrowsPassAlong) {
  expect<u64>("add.cc.s64 %a, -1, 1; addc.s64 %d, 5, 0", 6);
  expect<u64>("add.cc.s64 %a, -2, 1; addc.s64 %d, 5, 0", 5);
  expect<u32>("add.cc.u32 %a, -1, 1; addc.cc.u32 %a, -1, 0; addc.u32 %d, 0, 0", 1);
  expect<u32>("add.cc.u32 %a, -1, 1; addc.cc.u32 %a, 1, 0; addc.u32 %d, 0, 0", 0);
  expect<u64>("sub.cc.u64 %a, 0, 1; subc.u64 %d, 5, 0", 4);
  expect<s32>("sub.cc.u32 %a, 0, 1; subc.cc.u32 %a, 0, 0; subc.u32 %d, 0, 0", -1);
}

TEST(Instructions, LogicAndShifts) {
  expect<u32>("and.b32 %d, 12, 10", 8);
  expect<u32>("or.b32 %d, 12, 10", 14);
  expect<u32>("xor.b32 %d, 12, 10", 6);
  expect<u16>("not.b16 %d, 12", 0xfff3);
  expect("setp.eq.u32 %q, 1, 1; not.pred %p, %q", false);
  expect("setp.eq.u32 %q, 1, 2; not.pred %r, %q; xor.pred %p, %q, %r", true);
  expect<u32>("shl.b32 %d, 3, 31", 0x80000000);
  expect<u32>("shl.b32 %d, 3, 32", 0);
  expect<u64>("shl.b64 %d, 3, 64", 0);
  expect<u32>("shr.u32 %d, -1, 28", 15);
  expect<u64>("shr.u64 %d, -1, 64", 0);
  expect<s32>("shr.s32 %d, 0x80000000, 40", -1);
  expect<s16>("shr.s16 %d, 0x8000, 14", -2);
  expect<u32>("shf.l.wrap.b32 %d, 0x12345678, 0x9abcdef0, 36", 0xabcdef01);
  expect<u32>("shf.r.wrap.b32 %d, 0x12345678, 0x9abcdef0, 40", 0xf0123456);
  expect<u32>("shf.l.clamp.b32 %d, 0x12345678, 0x9abcdef0, 36", 0x12345678);
  expect<u32>("shf.r.clamp.b32 %d, 0x12345678, 0x9abcdef0, 36", 0x9abcdef0);
}

TEST(Instructions, BitFields) {
  expect<u32>("clz.b32 %d, 0", 32);
  expect<u32>("clz.b64 %d, 0x100000000", 31);
  expect<u32>("popc.b32 %d, -1", 32);
  expect<u32>("brev.b32 %d, 6", 0x60000000);
  expect<u32>("bfe.u32 %d, 0xabcd, 4, 8", 0xbc);
  expect<s32>("bfe.s32 %d, 0xabcd, 4, 8", -0x44);
  expect<s32>("bfe.s32 %d, 0x80000000, 28, 8", -8);
  expect<s32>("bfe.s32 %d, -1, 4, 0", 0);
  expect<u64>("bfi.b64 %d, 0x1ab, -1, 32, 8", 0xffffffabffffffff);
  expect<u32>("bfi.b32 %d, 0xff, 0, 28, 8", 0xf0000000);
  expect<u32>("prmt.b32 %d, 0x33221100, 0xf7665544, 0xf471", 0xff44f711);
}

TEST(Instructions, MovesPackAndSelect) {
  expect<u64>("mov.b64 %d, {-1, 2}", 0x2ffffffff);
  expect<u32>("mov.b64 {_, %d}, 0x1122334455667788", 0x11223344);
  expect<u16>("mov.b64 {%a, %b, %d, %c}, 0x1122334455667788", 0x3344);
  expect<u32>("mov.b32 %d, {0x11, 0x22, 0x33, 0x44}", 0x44332211);
  expect<u32>("setp.lt.s32 %p, -1, 0; selp.b32 %d, 7, 9, %p", 7);
  expect<u32>("setp.lt.u32 %p, -1, 0; selp.b32 %d, 7, 9, %p", 9);
  expect<u32>("mov.u32 %d, 010", 8);
  expect<u32>("mov.u32 %d, 1; setp.eq.u32 %p, 0, 1; @%p mov.u32 %d, 2; @!%p add.u32 %d, %d, 10", 11);
  expect<u32>("mov.u32 %d, 1; { .reg .b32 %d; mov.u32 %d, 2; } add.u32 %d, %d, WARP_SZ", 33);
}

TEST(Instructions, RealsAreRoundedOnce) {
  expect(on("add.rn.f64", 1.0, 0x1p-53), 1.0);
  expect(on("add.rp.f64", 1.0, 0x1p-53), 1 + 0x1p-52);
  expect(on("sub.rz.f32", 1.0F, 0x1p-30F), 1 - 0x1p-24F);
  expect(on("sub.rn.f32", 1.0F, 0x1p-30F), 1.0F);
  expect(on("sub.rm.f64", 1.0, 1.0), -0.0);
  expect(on("mul.rn.f64", 0x1p-1000, 0x1p-74), 0x1p-1074);
  expect(on("mul.rn.f32", 0x1p-100F, 0x1p-49F), 0x1p-149F);
  expect(on("fma.rn.f64", 1 + 0x1p-30, 1 - 0x1p-30, -1.0), -0x1p-60);
  expect(on("fma.rn.f32", 1 + 0x1p-15F, 1 - 0x1p-15F, -1.0F), -0x1p-30F);
  expect(on("div.rn.f64", 1.0, 3.0), 0x1.5555555555555p-2);
  expect(on("div.rn.f32", 1.0F, 3.0F), 0x1.555556p-2F);
  expect(on("div.rz.f32", 1.0F, 3.0F), 0x1.555554p-2F);
  expect(on("rcp.rn.f64", -4.0), -0.25);
  expect(on("sqrt.rn.f64", 2.0), 0x1.6a09e667f3bcdp0);
  expect(on("sqrt.rz.f64", 2.0), 0x1.6a09e667f3bccp0);
}

TEST(Instructions, SignsOfRealsAndNaN) {
  expect(on("neg.f64", 0.0), -0.0);
  expect(on("abs.f32", -2.0F), 2.0F);
  expect(on("copysign.f64", -1.0, 3.0), -3.0);
  for (const double zero : {0.0, -0.0}) {
    expect(on("min.f64", zero, -zero), -0.0);
    expect(on("max.f64", zero, -zero), 0.0);
  }
  expect(on("min.f64", not_a_number, 2.0), 2.0);
  expect(on("max.f64", 2.0, not_a_number), 2.0);
  expect(on("max.f32", 2.0F, 3.0F), 3.0F);
}

TEST(Instructions, ComparisonsKnowUnorderedOperands) {
  // For less, equal, greater and unordered.
  for (const auto& [test, truths] : std::map<std::string, std::string>{{"eq", "0100"},
                                                                       {"ne", "1010"},
                                                                       {"lt", "1000"},
                                                                       {"le", "1100"},
                                                                       {"gt", "0010"},
                                                                       {"ge", "0110"},
                                                                       {"equ", "0101"},
                                                                       {"neu", "1011"},
                                                                       {"ltu", "1001"},
                                                                       {"leu", "1101"},
                                                                       {"gtu", "0011"},
                                                                       {"geu", "0111"},
                                                                       {"num", "1110"},
                                                                       {"nan", "0001"}}) {
    const std::array firsts{-1.0, -0.0, 1.0, not_a_number};
    for (int n = 0; n < 4; ++n) {
      expect(on("setp." + test + ".f64", firsts[n], 0.0), truths[n] == '1');
      expect(on("setp." + test + ".f32", static_cast<float>(firsts[n]), 0.0F), truths[n] == '1');
      if (n < 3 && test.size() == 2) expect(fmt::format("setp.{}.s16 %p, {}, 0", test, n - 1), truths[n] == '1');
    }
  }
  expect("setp.eq.b32 %p, 0x100000000, 0", true);
  expect("setp.gt.u64 %p, -1, 0", true);
}

TEST(Instructions, ConversionsExtendRoundAndClamp) {
  expect<s64>("cvt.s64.s32 %d, 0x80000000", INT32_MIN);
  expect<u64>("cvt.u64.u32 %d, -1", UINT32_MAX);
  expect<u64>("cvt.u64.s16 %d, 0xffff", UINT64_MAX);
  expect<s32>("cvt.s32.s8 %d, 0x180", -128);
  expect<u32>("cvt.u8.u32 %d, 0x1ff", 255);
  expect("cvt.rn.f32.s32 %d, 16777219", 16777220.0F);
  expect("cvt.rz.f32.s32 %d, 16777219", 16777218.0F);
  expect("cvt.rn.f64.u64 %d, -1", 0x1p64);
  expect(on("cvt.f64.f32", 0x1p-149F), 0x1p-149);
  expect(on("cvt.rn.f32.f64", 1 + 0x1p-24), 1.0F);
  expect(on("cvt.rp.f32.f64", 1 + 0x1p-24), 1 + 0x1p-23F);
  expect(on("cvt.rzi.f64.f64", -0.75), -0.0);
  expect(on("cvt.rni.f32.f32", 2.5F), 2.0F);
  expect<s32>(on("cvt.rni.s32.f64", 3.5), 4);
  expect<s32>(on("cvt.rmi.s32.f64", -2.25), -3);
  expect<s32>(on("cvt.rpi.s32.f32", 2.25F), 3);
  expect<s64>(on("cvt.rzi.s64.f64", -2.75), -2);
  expect<s64>(on("cvt.rzi.s64.f64", 0x1p63), INT64_MAX);
  expect<s32>(on("cvt.rzi.s32.f32", -1e20F), INT32_MIN);
  expect<u32>(on("cvt.rzi.u32.f64", -1.0), 0);
  expect<s32>(on("cvt.rzi.s32.f32", std::nanf("")), 0);
  expect<s32>(on("cvt.rzi.s32.f64", not_a_number), INT32_MIN);
  expect<u64>(on("cvt.rzi.u64.f32", std::nanf("")), u64{1} << 63U);
}

TEST(Instructions, LoadsExtendAndVectorsKeepTheirOrder) {
  const std::string stored = ".local .align 16 .b8 at[16]; st.local.v4.u32 [at], {0x80ff, 2, 3, 4}; ";
  expect<s32>(stored + "ld.local.s8 %d, [at+1]", -128);
  expect<s32>(stored + "ld.local.u8 %d, [at+1]", 128);
  expect<s64>(stored + "ld.local.s16 %d, [at]", -0x7f01);
  expect<u64>(stored + "ld.local.v2.u64 {%a, %d}, [at]", 0x400000003);
  expect<u32>(stored + "mov.u64 %a, at; cvta.local.u64 %a, %a; add.u64 %a, %a, 16; ld.u32 %d, [%a+-8]", 3);
  expect<u32>(".shared .u32 s; mov.u64 %a, s; cvta.shared.u64 %a, %a; st.u32 [%a], 9; ld.shared.u32 %d, [s]", 9);
  expect<u64>("mov.u64 %a, data; cvta.param.u64 %a, %a; ld.u64 %d, [%a]", PtxKernel::address);
}

TEST(Instructions, AtomicsReturnTheOldValue) {
  const auto atomic = [](const std::string& operation, u32 after) {
    const std::string lines = ".shared .u32 s; st.shared.u32 [s], 6; " + operation;
    expect<u32>(lines, 6);
    expect<u32>(lines + "; ld.shared.u32 %d, [s]", after);
  };
  atomic("atom.shared.add.u32 %d, [s], -1", 5);
  atomic("atom.shared.min.s32 %d, [s], -1", UINT32_MAX);
  atomic("atom.shared.min.u32 %d, [s], -1", 6);
  atomic("atom.relaxed.cta.shared.max.u32 %d, [s], 9", 9);
  atomic("atom.shared.and.b32 %d, [s], 3", 2);
  atomic("atom.shared.or.b32 %d, [s], 3", 7);
  atomic("atom.shared.xor.b32 %d, [s], 3", 5);
  atomic("atom.shared.exch.b32 %d, [s], 3", 3);
  atomic("atom.shared.cas.b32 %d, [s], 6, 1", 1);
  atomic("atom.shared.cas.b32 %d, [s], 5, 1", 6);
  atomic("atom.shared.inc.u32 %d, [s], 6", 0);
  atomic("atom.shared.dec.u32 %d, [s], 4", 4);
  expect("red.global.add.f64 [%data], " + text_of(1.5) + "; membar.gl; ld.global.f64 %d, [%data]", 1.5);
  expect("red.global.add.f32 [%data], " + text_of(0x1p-140F) + "; ld.global.f32 %d, [%data]", 0.0F);
}

/// Lines that leave a result in %d in each lane of a warp.
void expect_lanes(const std::string& lines, const std::function<u64(u64)>& of_lane) {
  PtxKernel kernel{lines + "; st.global.u32 [%mine], %d;", std::vector<u64>(warp_size), {.threads = {warp_size, 1, 1}}};
  const std::optional<Fault> fault = kernel.run();
  ASSERT_FALSE(fault) << fault->text;
  for (u64 lane = 0; lane < warp_size; ++lane) EXPECT_EQ(kernel.words[lane], of_lane(lane)) << lines << ": " << lane;
}

TEST(Instructions, ShufflesStayWithinTheirSegment) {
  expect_lanes("shfl.sync.down.b32 %d, %laneid, 3, 31, -1", [](u64 n) { return n < 29 ? n + 3 : n; });
  expect_lanes("shfl.sync.up.b32 %d, %laneid, 3, 0, -1", [](u64 n) { return n >= 3 ? n - 3 : n; });
  expect_lanes("shfl.sync.bfly.b32 %d, %laneid, 5, 31, -1", [](u64 n) { return n ^ 5U; });
  expect_lanes("shfl.sync.idx.b32 %d, %laneid, 10, 0x181f, -1", [](u64 n) { return n / 8 * 8 + 2; });
  expect_lanes("shfl.sync.down.b32 %a|%p, %laneid, 2, 0x181f, -1; selp.u32 %d, %a, 99, %p",
               [](u64 n) { return n % 8 < 6 ? n + 2 : 99; });
  expect_lanes("mov.u32 %d, %laneid; shfl.sync.up.b32 %d, %d, 1, 0, -1", [](u64 n) { return n > 0 ? n - 1 : n; });
}

TEST(Instructions, VotesCountTheirMembersAlone) {
  const std::string halves = "setp.lt.u32 %p, %t, 16; selp.b32 %c, 0xffff, 0xffff0000, %p; setp.lt.u32 %q, %t, 18; ";
  const std::string as_number = "; selp.u32 %d, 1, 0, %r";
  expect_lanes(halves + "vote.sync.ballot.b32 %d, %q, %c", [](u64 n) { return n < 16 ? 0xffff : 0x30000; });
  expect_lanes(halves + "vote.sync.all.pred %r, %q, %c" + as_number, [](u64 n) { return n < 16 ? 1 : 0; });
  expect_lanes(halves + "vote.sync.any.pred %r, %p, %c" + as_number, [](u64 n) { return n < 16 ? 1 : 0; });
  expect_lanes(halves + "vote.sync.uni.pred %r, %p, %c" + as_number, [](u64) { return 1; });
  expect_lanes(halves + "vote.sync.uni.pred %r, %p, -1" + as_number, [](u64) { return 0; });
}

}  // namespace
}  // namespace emulator::ptx
