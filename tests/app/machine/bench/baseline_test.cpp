#include "app/machine/bench/baseline.hpp"

#include <gtest/gtest.h>

namespace halox::app {
namespace {

const Transport by_p2p{"p2p", Memory::host};
const Agenda one_step{.steps = {by_p2p}};

Findings step_of(Timing timing) { return {.steps = {{.transport = by_p2p, .timing = timing}}}; }

Baseline baseline_with(Timing timing) { return {"old.json", {{}, {}, step_of(timing)}, {}, one_step, 0.15}; }

bool passes(Timing then, Timing now) {
  Baseline baseline = baseline_with(then);
  baseline.compare(step_of(now));
  EXPECT_EQ(baseline.json()["passed"], baseline.failure().empty());
  return baseline.failure().empty();
}

TEST(Baseline, AFigureMustBeWorseByMoreThanTheToleranceAndTheNoise) {
  EXPECT_TRUE(passes({100, 100, 100}, {114, 114, 114}));
  EXPECT_FALSE(passes({100, 100, 100}, {116, 116, 116}));
  EXPECT_TRUE(passes({100, 90, 110}, {135, 125, 145}));
  EXPECT_FALSE(passes({100, 90, 110}, {145, 135, 155}));
  EXPECT_TRUE(passes({100, 100, 100}, {10, 10, 10}));
}

TEST(Baseline, ASpreadAwayFromTheOtherFigureHidesNothing) { EXPECT_FALSE(passes({100, 20, 101}, {200, 199, 900})); }

TEST(Baseline, NoNoiseHidesAPathThatIsTwiceAsSlow) { EXPECT_FALSE(passes({100, 90, 900}, {200, 20, 900})); }

TEST(Baseline, ASuspectKeepsItsBestMeasurement) {
  Baseline baseline = baseline_with({1, 1, 1});
  baseline.compare(step_of({2, 2, 2}));
  baseline.compare(step_of({3, 3, 3}));
  EXPECT_EQ(one_step.only(baseline.suspects()).steps.size(), 1);
  EXPECT_EQ(baseline.failure(),
            "worse than in old.json, in 1 of 1 figure:\n"
            "  p2p on host buffers, for a whole step: 2.00 times as long, 2 s for 1 s");
  baseline.compare(step_of({1, 1, 1}));
  EXPECT_TRUE(baseline.suspects().empty() && baseline.failure().empty());
}

TEST(Baseline, APathThatIsGoneIsWorse) {
  for (const Findings& now : {Findings{.steps = {{.transport = by_p2p, .problem = "no way"}}},
                              Findings{.not_offered = {{"p2p", "no way"}}}}) {
    Baseline baseline = baseline_with({1, 1, 1});
    baseline.compare(now);
    EXPECT_TRUE(baseline.failure().ends_with("no longer usable: no way")) << baseline.failure();
    EXPECT_TRUE(baseline.suspects().empty());
  }
}

}  // namespace
}  // namespace halox::app
