#include "app/bench/tables.hpp"

#include <gtest/gtest.h>

namespace halox::app {
namespace {

Measurement timed(const std::string& method, Timing timing, Memory buffers = Memory::host) {
  return {.transport = {method, buffers}, .timing = timing};
}

TEST(Verdict, NamesTheFastestWhereTheGapExceedsTheNoise) {
  const Measurement unusable{.transport = {"rma-get", Memory::host}, .problem = "no window"};
  EXPECT_EQ(verdict({timed("p2p", {100, 98, 102}), timed("shared", {109, 107, 111}), unusable}),
            "\nFastest in whole steps: --set exchange.method=p2p --set exchange.buffers=host\n");
}

TEST(Verdict, NamesATieWithinTheSpreadOrTheDrift) {
  EXPECT_EQ(verdict({timed("p2p", {100, 100, 100}), timed("shared", {104, 104, 104}),
                     timed("neighbor", {106, 106, 106}), timed("rma-put", {120, 105, 130})}),
            "\nTied within the noise in whole steps: p2p, shared, rma-put\n"
            "To take the first: --set exchange.method=p2p --set exchange.buffers=host\n");
}

TEST(Verdict, TellsTiedBuffersApart) {
  EXPECT_EQ(verdict({timed("p2p", {100, 90, 110}, Memory::device), timed("p2p", {115, 115, 115})}),
            "\nTied within the noise in whole steps: p2p (device), p2p (host)\n"
            "To take the first: --set exchange.method=p2p --set exchange.buffers=device\n");
}

}  // namespace
}  // namespace halox::app
