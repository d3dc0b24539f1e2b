// Control flow, the order of threads, and what the interpreter refuses.
#include <gtest/gtest.h>

#include "tests/emulator/stop.hpp"
#include "tests/emulator/tests/ptx_kernel.hpp"

namespace emulator::ptx {
namespace {

using Words = std::vector<u64>;

Words result_of(PtxKernel kernel) {
  const std::optional<Fault> fault = kernel.run();
  EXPECT_FALSE(fault) << fault->text;
  return kernel.words;
}

void expect_fault(PtxKernel kernel, Fault::Kind kind, const std::string& phrase) {
  const std::optional<Fault> fault = kernel.run();
  ASSERT_TRUE(fault) << kernel.body;
  EXPECT_EQ(fault->kind, kind) << fault->text;
  EXPECT_NE(fault->text.find(phrase), std::string::npos) << fault->text;
}

Launch threads(u32 count, Order order = Order::forward) { return {.threads = {count, 1, 1}, .order = order}; }

/// Copies words 0 and 1 to shared memory in one group, and words 2 and 3 in a second. After `wait`, it stores what it
/// finds of words 0 and 2.
Words copied_after(const std::string& wait, const std::string& last_commit = "cp.async.commit_group;") {
  return result_of({R"(
      cp.async.cg.shared.global [tile], [%data], 16; cp.async.commit_group;
      cp.async.ca.shared.global [tile+16], [%data+16], 8;)" +
                        last_commit + wait + R"(
      ld.shared.u64 %a, [tile]; ld.shared.u64 %b, [tile+16];
      st.global.v2.u64 [%data], {%a, %b};)",
                    {10, 11, 12, 13},
                    {},
                    ".shared .align 16 .b8 tile[32];"});
}

TEST(Execution, AnAsynchronousCopyArrivesOnlyWhenItsGroupIsWaitedFor) {
  EXPECT_EQ(copied_after(""), (Words{poison, poison, 12, 13}));
  EXPECT_EQ(copied_after("cp.async.wait_group 2;"), (Words{poison, poison, 12, 13}));
  EXPECT_EQ(copied_after("cp.async.wait_group 1;"), (Words{10, poison, 12, 13}));
  EXPECT_EQ(copied_after("cp.async.wait_group 0;"), (Words{10, 12, 12, 13}));
  EXPECT_EQ(copied_after("cp.async.commit_group; cp.async.wait_group 1;"), (Words{10, 12, 12, 13}));
  EXPECT_EQ(copied_after("cp.async.wait_group 0;", ""), (Words{10, poison, 12, 13}));
  EXPECT_EQ(copied_after("cp.async.wait_all;", ""), (Words{10, 12, 12, 13}));
}

TEST(Execution, AnAsynchronousCopySpoilsItsTargetAtOnceAndIsChecked) {
  const std::string tile = ".shared .align 16 .b8 tile[16];";
  EXPECT_EQ(result_of({R"(
      st.shared.u64 [tile], 7; cp.async.cg.shared.global [tile], [%data], 16;
      ld.shared.u64 %a, [tile]; st.global.u64 [%data], %a;)",
                       {1, 2},
                       {},
                       tile}),
            (Words{poison, 2}));
  expect_fault({"cp.async.cg.shared.global [tile], [%data+8], 16;", Words(4), {}, tile},
               Fault::Kind::misaligned_address, "misaligned");
  expect_fault({"cp.async.cg.shared.global [tile+16], [%data], 16;", Words(4), {}, tile}, Fault::Kind::illegal_address,
               "shared memory");
}

TEST(Execution, AThreadThatSleepsPausesTheGridUntilItsFlagIsSet) {
  PtxKernel kernel{R"(
      setp.ne.u32 %p, %tid.x, 0; @%p bra meet;
    look:
      nanosleep.u32 20; ld.acquire.sys.u64 %a, [%data]; setp.lt.u64 %p, %a, 3; @%p bra look;
    meet:
      bar.sync 0; ld.global.u64 %a, [%data]; st.global.u64 [%mine+8], %a;)",
                   Words(41), threads(40)};
  kernel.while_asleep = [](Words& words) { ++words[0]; };
  EXPECT_EQ(result_of(kernel), Words(41, 3));
}

TEST(Execution, CountsSectorsAndBankConflicts) {
  const auto counts_of = [](const std::string& access, u64 stride) {
    PtxKernel kernel{
        fmt::format("mad.lo.u32 %a, %t, {}, tile; cvt.u64.u32 %a, %a; add.u64 %b, %a, %data; {}", stride, access),
        Words(1024), threads(32), ".shared .align 16 .b8 tile[8192];"};
    kernel.launch.counts_traffic = true;
    EXPECT_FALSE(kernel.run());
    return kernel.counts;
  };
  for (const auto [stride, sectors] : {std::array<u64, 2>{0, 1}, {8, 8}, {16, 16}, {256, 32}}) {
    const Counts counts = counts_of("ld.global.u64 %c, [%b];", stride);
    EXPECT_EQ((Words{counts.global_requests, counts.global_bytes, counts.sectors}),
              (Words{1, stride == 0 ? 8U : 256U, sectors}));
  }
  EXPECT_EQ(counts_of("ld.global.u64 %c, [%b+8];", 8).sectors, 9U);
  for (const auto [stride, conflicts] : {std::array<u64, 2>{0, 0}, {4, 0}, {8, 1}, {12, 0}, {128, 31}, {132, 0}}) {
    EXPECT_EQ(counts_of("st.shared.u32 [%a], %t;", stride).bank_conflicts, conflicts) << stride;
  }
  EXPECT_EQ(counts_of("st.shared.u64 [%a], %t;", 8).bank_conflicts, 0U);
  EXPECT_EQ(counts_of("st.shared.u64 [%a], %t;", 16).bank_conflicts, 2U);
  EXPECT_EQ(counts_of("st.shared.v2.u64 [%a], {%t, %t};", 16).bank_conflicts, 0U);
  EXPECT_EQ(counts_of("st.shared.v2.u64 [%a], {%t, %t};", 32).bank_conflicts, 4U);
}

TEST(Execution, LanesLoopAsLongAsEachNeedsAndMeetAgain) {
  const Words sums = result_of({R"(
      mov.u64 %a, 0; mov.u64 %d, 0;
      bra test;
    done:
      shfl.sync.bfly.b32 %d, %d, 1, 31, -1; st.global.u32 [%mine], %d; ret;
    again:
      add.u64 %a, %a, 1; add.u64 %d, %d, %a;
    test:
      setp.lt.u32 %p, %a, %t; @%p bra again;
      bra.uni done;)",
                                Words(40), threads(40)});
  for (u64 thread = 0; thread < 40; ++thread) EXPECT_EQ(sums[thread ^ 1U], thread * (thread + 1) / 2);
}

TEST(Execution, ThreadsAndBlocksAreNumberedAlongXFirst) {
  const Words lanes = result_of({R"(
      mad.lo.u32 %a, %ctaid.z, %nctaid.y, %ctaid.y; mad.lo.u32 %a, %a, %nctaid.x, %ctaid.x;
      mad.lo.u32 %a, %a, %ntid.z, %tid.z; mad.lo.u32 %a, %a, %ntid.y, %tid.y; mad.lo.u32 %a, %a, %ntid.x, %tid.x;
      mad.wide.u32 %a, %a, 8, %data; red.global.add.u64 [%a], 100; red.global.add.u32 [%a], %laneid;)",
                                 Words(24 * 60),
                                 {{2, 3, 4}, {5, 4, 3}}});
  for (u64 n = 0; n < lanes.size(); ++n) ASSERT_EQ(lanes[n], 100 + n % 60 % 32) << n;
}

TEST(Execution, CallsPassArgumentsAndReturnEarly) {
  const std::string call = R"({ .param .b32 in; .param .b32 out; st.param.b32 [in], %d;
                               call.uni (out), step, (in); ld.param.b32 %d, [out]; })";
  EXPECT_EQ(result_of({"mov.u32 %d, %t;" + call + call + "st.global.u32 [%mine], %d;", Words(4), threads(4), R"(
      .const .align 4 .u32 table[2] = {7, 100};
      .func (.param .b32 result) step(.param .b32 n) {
        .reg .b32 %r<2>; .reg .pred %p;
        ld.param.u32 %r0, [n]; ld.const.u32 %r1, [table+4]; add.u32 %r1, %r1, %r0; st.param.b32 [result], %r1;
        setp.ne.u32 %p, %r0, 2; @%p ret;
        st.param.b32 [result], 0; ret;
      })"}),
            (Words{200, 201, 100, 203}));
}

TEST(Execution, WhatNobodyWroteIsPoisoned) {
  EXPECT_EQ(result_of({R"(
      .shared .u64 s; .local .u64 l;
      ld.shared.u64 %a, [s]; ld.local.u64 %b, [l]; st.global.v4.u64 [%data], {%a, %b, %c, %c};
      st.shared.u64 [s], 1; st.local.u64 [l], 1; mov.u64 %c, 1;)",
                       Words(4),
                       {.blocks = {2, 1, 1}}}),
            Words(4, poison));
  EXPECT_EQ(result_of({"shfl.sync.down.b32 %d, %t, 1, 31, -1; st.global.u32 [%mine], %d;", Words(2), threads(2)}),
            (Words{1, static_cast<u32>(poison)}));
}

TEST(Execution, AMissingBarrierShowsInOneOrderOrTheOther) {
  const auto seen_by_last_warp = [](const std::string& barrier, Order order) {
    return result_of({".shared .u64 s; setp.eq.u32 %p, %t, 0; @%p st.shared.u64 [s], 5;" + barrier +
                          "ld.shared.u64 %d, [s]; st.global.u64 [%mine], %d;",
                      Words(64), threads(64, order)})
        .back();
  };
  EXPECT_EQ(seen_by_last_warp("bar.sync 0;", Order::forward), 5U);
  EXPECT_EQ(seen_by_last_warp("bar.sync 0;", Order::reverse), 5U);
  EXPECT_EQ(seen_by_last_warp("", Order::forward), 5U);
  EXPECT_EQ(seen_by_last_warp("", Order::reverse), poison);
}

TEST(Execution, ARaceBetweenBlocksShowsInTheSecondOrder) {
  const std::string race = "st.global.u32 [%data], %ctaid.x;";
  EXPECT_EQ(result_of({race, Words(1), {.blocks = {3, 1, 1}}}), Words{2});
  EXPECT_EQ(result_of({race, Words(1), {.blocks = {3, 1, 1}, .order = Order::reverse}}), Words{0});
}

TEST(Execution, EveryAccessIsBoundedAndAligned) {
  using Kind = Fault::Kind;
  expect_fault({"st.global.u8 [%mine], 1;", Words(39), threads(40)}, Kind::illegal_address,
               "which is byte 312 of the 312 of the nearest allocation that this GPU can reach\n"
               "  at st.global.u8 [ %mine ], 1\n  in thread (39, 0, 0) of block (0, 0, 0)");
  expect_fault({"ld.global.nc.u64 %d, [%data+-8];"}, Kind::illegal_address, "byte -8");
  expect_fault({"ld.v2.u64 {%a, %b}, [%data];"}, Kind::illegal_address, "16 bytes");
  expect_fault({"mov.u64 %a, 0; ld.u32 %d, [%a];"}, Kind::illegal_address, "at 0x0");
  expect_fault({"atom.global.add.u32 %d, [%data+8], 1;"}, Kind::illegal_address, "out of bounds");
  expect_fault({".shared .u32 s[3]; ld.shared.u32 %d, [s+12];"}, Kind::illegal_address, "shared memory");
  expect_fault({".local .u64 l; st.local.u32 [l+8], 0;", Words(2), threads(2)}, Kind::illegal_address, "local memory");
  expect_fault({"ld.param.u32 %d, [data+8];"}, Kind::illegal_address, "the parameters");
  expect_fault({"st.param.u32 [data], 0;"}, Kind::illegal_address, "read-only");
  expect_fault({"st.global.u32 [c], 0;", Words(1), {}, ".const .u32 c;"}, Kind::illegal_address, "read-only");
  expect_fault({"ld.global.u32 %d, [%data+2];"}, Kind::misaligned_address, "misaligned");
  expect_fault({"ld.param.u32 %d, [data+2];"}, Kind::misaligned_address, "misaligned");
  expect_fault({"st.global.v2.u64 [%data+8], {1, 2};", Words(4)}, Kind::misaligned_address, "16 bytes");
  EXPECT_EQ(result_of({"setp.eq.u32 %p, %t, 0; @%p st.global.u64 [%mine], 1;", Words(1), threads(32)}), Words{1});
}

TEST(Execution, DynamicSharedMemoryFollowsTheStatic) {
  PtxKernel kernel{
      ".shared .u32 s; st.shared.u32 [s], 1; st.shared.u64 [more], 2; ld.shared.u32 %d, [s];"
      "st.global.u32 [%data], %d;",
      Words(1),
      {.dynamic_shared_bytes = 8},
      ".extern .shared .align 16 .b8 more[];"};
  EXPECT_EQ(result_of(kernel), Words{1});
  kernel.launch.dynamic_shared_bytes = 4;
  expect_fault(kernel, Fault::Kind::illegal_address, "shared memory");
}

TEST(Execution, WhatPtxLeavesUndefinedIsAFault) {
  const auto expect_undefined = [](const std::string& body, const std::string& phrase) {
    expect_fault({body, Words(1), threads(64)}, Fault::Kind::undefined_behaviour, phrase);
  };
  expect_undefined("setp.eq.u32 %p, %t, 3; @%p ret; bar.sync 0;", "the same barrier");
  expect_undefined("setp.lt.u32 %p, %t, 32; @%p bra other; bar.sync 0; ret; other: bar.sync 0;", "the same barrier");
  expect_undefined("shfl.sync.idx.b32 %d, %t, 0, 31, 1;", "its own member mask");
  expect_undefined("setp.eq.u32 %p, %t, 3; @%p bra past; bar.warp.sync -1; past: bar.sync 0;", "never come");
  expect_undefined("div.u32 %d, 1, %t;", "division by zero");
  expect_fault({"trap;"}, Fault::Kind::trap, "trap");
}

TEST(Execution, CountsInstructionsAndLocalBytesByThread) {
  PtxKernel kernel{R"(
      .local .align 8 .b8 l[8];
      setp.lt.u32 %p, %t, 10; @%p st.local.u64 [l], 1; @!%p bra past; ld.local.u16 %d, [l];
    past:)",
                   Words(1), threads(50)};
  ASSERT_FALSE(kernel.run());
  EXPECT_EQ(kernel.counts.thread_instructions, 50 * (PtxKernel::own_instructions + 3) + 10);
  EXPECT_EQ(kernel.counts.local_bytes, 10U * (8 + 2));
}

TEST(ExecutionDeathTest, WhatIsNotImplementedStopsTheRunAndIsNamed) {
  for (const auto& [line, message] : std::map<std::string, std::string>{
           {"ex2.approx.f32 %d, %a;", "not implemented: ex2.approx.f32 %d, %a\n  in test"},
           {"add.rn.ftz.f32 %d, %a, %b;", "not implemented: add.rn.ftz.f32"},
           {"add.sat.s32 %d, %a, %b;", "not implemented: add.sat.s32"},
           {"min.f32 %d, %a, %b, %c;", "not implemented: min.f32"},
           {"setp.lt.and.s32 %p, %a, %b, %q;", "not implemented: setp.lt.and"},
           {"ld.global.L1::no_allocate.f16 %d, [%a];", "not implemented: ld.global.L1::no_allocate"},
           {"mov.u32 %d, %clock;", "not implemented: mov.u32 %d, %clock"},
           {"bar.sync 1;", "not implemented: bar.sync 1"},
           {"call.uni vprintf, ();", "does not define the function: call.uni vprintf"},
           {"mul.f64 %d, %a, %b;", "--fmad=false: mul.f64"}}) {
    EXPECT_EXIT(PtxKernel{"ret; " + line}.run(), testing::ExitedWithCode(cannot_emulate_status), message);
  }
}

}  // namespace
}  // namespace emulator::ptx
