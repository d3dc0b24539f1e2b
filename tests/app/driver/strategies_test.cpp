// What a solver keeps when it changes its strategy.
#include <gtest/gtest.h>

#include <set>

#include "app/driver/setup.hpp"
#include "app/solver/solver.hpp"
#include "app/solver/tuner.hpp"
#include "kernels/grid/cpu/instruction_sets.hpp"
#include "tests/support/ranks.hpp"

namespace halox::tests {
namespace {

/// Calls check(solver, its first strategy) after one step.
void with_solver(const std::string& backend, const std::function<void(app::Solver&, const app::Strategy&)>& check,
                 std::vector<std::string> overrides = {}) {
  overrides.push_back("parallel.backend=" + backend);
  on_first(2, [&](MPI_Comm comm) {
    const app::Job job(comm);
    const app::Settings settings = app::read_settings({"test.yaml", overrides}, [](const auto&) {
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

// At depth 1 they write past the cache, and at depth 4 they prefetch the next tile.
TEST(Strategies, ForGridsBeyondTheCacheGiveTheSameBits) {
  const auto check = [](app::Solver& solver, app::Strategy strategy) {
    std::set<std::uint64_t> checksums;
    for (const std::string& simd : kernels::instruction_sets()) {
      for (const auto& [streaming, depth] : {std::pair{false, 1}, {true, 1}, {true, 4}}) {
        strategy.tuning.instruction_set = simd;
        strategy.tuning.streaming = streaming;
        strategy.tuning.depth = depth;
        solver.adopt(strategy);
        solver.initialise();
        for (int step = 0; step < 4; step += depth) solver.advance(depth);
        checksums.insert(solver.summary(0).checksum);
      }
    }
    EXPECT_EQ(checksums.size(), 1U);
  };
  with_solver("cpu", check, {"exchange.depth=4"});
  const std::string coupled = "{type: system, stages: [{u: 'u + 0.1*laplacian(v)', v: 'v - 0.1*laplacian(u)'}]}";
  for (const std::string equation :
       {"{type: heat, order: 8}", "{type: wave, order: 8, speed: 1 + x/nx}", coupled.c_str()}) {
    with_solver("cpu", check,
                {"grid.cells=173x6x35", "parallel.process_grid=1x1x2", "exchange.depth=4", "equation=" + equation,
                 "fields={u: {initial: noise(1)}, v: {initial: noise(2)}}"});
  }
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
