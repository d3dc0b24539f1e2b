// What a solver keeps when it changes its strategy.
#include <gtest/gtest.h>

#include <set>

#include "app/driver/setup.hpp"
#include "app/solver/solver.hpp"
#include "app/solver/tuner.hpp"
#include "tests/support/ranks.hpp"

namespace halox::tests {
namespace {

/// Calls check(solver, its first strategy) after one step.
void with_solver(const std::string& backend, const std::function<void(app::Solver&, const app::Strategy&)>& check) {
  on_first(2, [&](MPI_Comm comm) {
    const app::Job job(comm);
    const app::Settings settings = app::read_settings({"test.yaml", {"parallel.backend=" + backend}}, [](const auto&) {
      return std::string(
          R"({grid: {cells: [19, 19]}, equation: {type: heat}, fields: {u: {initial: x}}, time: {steps: 9},
                             exchange: {method: p2p, buffers: host, depth: 1}})");
    });
    app::Setup setup(job, settings, gpu());
    const auto solver = app::make_solver(job, setup.watchdog, setup.problem, setup.resources, setup.strategy);
    solver->initialise();
    solver->advance(1);
    check(*solver, setup.strategy);
  });
}

bool has_been_used(const Exchange& exchange) { return exchange.counters().pack_seconds > 0; }

TEST(Strategies, ThatDifferInTileAndOverlapShareTheirExchange) {
  for (const std::string& backend : backends()) {
    with_solver(backend, [](app::Solver& solver, app::Strategy other) {
      const double packing = solver.seconds().pack;
      other.tuning.tile[0] /= 2;
      other.overlap = !other.overlap;
      solver.adopt(other);
      EXPECT_TRUE(has_been_used(solver.exchange()));
      EXPECT_DOUBLE_EQ(solver.seconds().pack, packing);
    });
  }
}

TEST(Strategies, ThatWritePastTheCacheGiveTheSameBits) {
  with_solver("cpu", [](app::Solver& solver, app::Strategy strategy) {
    std::vector<std::uint64_t> checksums;
    for (const bool streaming : {false, true}) {
      strategy.tuning.streaming = streaming;
      solver.adopt(strategy);
      solver.initialise();
      for (int step = 0; step < 3; ++step) solver.advance(1);
      checksums.push_back(solver.summary(0).checksum);
    }
    EXPECT_EQ(checksums[0], checksums[1]);
  });
}

TEST(Strategies, OnGpuFindAnExchangeAgainWhileItIsHeld) {
  with_solver("cuda", [](app::Solver& solver, const app::Strategy& first) {
    app::Strategy other = first;
    other.exchange.method = "persistent";
    const auto is_kept = [&] {
      solver.adopt(other);
      EXPECT_EQ(solver.exchange().path().method, "persistent");
      solver.adopt(first);
      return has_been_used(solver.exchange());
    };
    solver.hold_exchange();
    EXPECT_TRUE(is_kept());
    solver.release_exchange();
    EXPECT_FALSE(is_kept());
  });
}

struct RoundRecorder : app::LoopObserver {
  bool reached(Index step) override {
    lengths.insert(step - std::exchange(last_step, step));
    return false;
  }
  [[nodiscard]] Index next_stop(Index /*step*/) const override { return 1000; }
  void stopped_at(const app::LoopState& /*state*/, bool /*is_last*/) override {}
  void failed_after(const app::LoopState& /*state*/) override {}

  Index last_step = 0;
  std::set<Index> lengths;
};

TEST(Strategies, OnGpuTryThePlainSweepInARunTooShortForOtherTrials) {
  on_first(1, [&](MPI_Comm comm) {
    const app::Job job(comm);
    const app::Settings settings = app::read_settings({"test.yaml", {"parallel.backend=cuda"}}, [](const auto&) {
      return std::string(R"({grid: {cells: [300, 300]}, equation: {type: heat}, fields: {u: {initial: x}},
                             time: {steps: 70, check_every: 1000}})");
    });
    app::Setup setup(job, settings, gpu());
    const auto solver = app::make_solver(job, setup.watchdog, setup.problem, setup.resources,
                                         setup.model.with_depth(setup.strategy, 4));
    solver->initialise();
    RoundRecorder rounds;
    app::TimeLoop loop(setup.problem, setup.watchdog, *solver, rounds, {.changes = {0}});
    const Index trials = app::tune(job, setup.watchdog, setup.model, *solver, loop).trials;
    // A card may take all the steps while the model's choice is being timed.
    if (loop.has_ended()) GTEST_SKIP() << "the run ended before the trial did";
    EXPECT_EQ(trials, 1);
    EXPECT_EQ(rounds.lengths, (std::set<Index>{1, 4}));
  });
}

}  // namespace
}  // namespace halox::tests
