// Seeded stress for what runs concurrently in shared memory: the threads of a rank, and the ranks of `shared`.
// A wave forgets nothing, so one cell that is read too early or written too late changes the final checksum.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "kernels/grid/cpu/instruction_sets.hpp"
#include "tests/support/random.hpp"
#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

namespace halox::tests {
namespace {

constexpr const char* undisturbed = R"(
grid: {cells: [8, 8, 8]}
equation: {type: wave}
fields: {u: {initial: noise(1)}}
time: {steps: 12, check_every: 7}
parallel: {backend: cpu, threads: 1}
exchange: {method: p2p, depth: 1, overlap: false}
)";

void expect_same_as_undisturbed(int ranks, Overrides problem, const Overrides& disturbances) {
  SCOPED_TRACE(testing::PrintToString(problem) + testing::PrintToString(disturbances));
  on_first(ranks, [&](MPI_Comm comm) {
    const std::string expected = fingerprint(solve_text(MPI_COMM_SELF, undisturbed, problem));
    problem.insert(problem.end(), disturbances.begin(), disturbances.end());
    EXPECT_EQ(fingerprint(solve_text(comm, undisturbed, problem)), expected);
  });
}

// Faces of 128 KiB, or boundaries and packing would stay on one thread; and many tiles that share cache lines.
TEST(Stress, MoreThreadsThanCoresGiveTheBitsOfOne) {
  for (int seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const Overrides problem{
        fmt::format("grid.cells={}", random.one_of<std::string>({"131x133x9", "11x140x130", "16500x13", "150001"})),
        "grid.precision=" + random.one_of<std::string>({"double", "single"}),
        "equation={type: " +
            random.one_of<std::string>({"wave", "wave, order: 6", "heat", "heat, diffusivity: 1 + noise(2)"}) + "}",
        "boundary=" + random.one_of<std::string>({"periodic", "{neumann: x}", "{x: {fixed: 1}}"})};
    expect_same_as_undisturbed(
        static_cast<int>(random.between(1, 2)), problem,
        {fmt::format("parallel.threads={}", random.between(2, 7)),
         "parallel.tile=" + random.one_of<std::string>({"8x4", "24x9", "auto"}),
         "parallel.simd=" + random.one_of(kernels::instruction_sets()),
         fmt::format("exchange.depth={}", random.between(1, 4)), fmt::format("exchange.overlap={}", random.coin())});
  }
}

// Two ranks race at full speed on cores of their own; more are preempted wherever the scheduler pleases.
TEST(Stress, SharedMemoryNeverDeliversAnotherStepsCells) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const int ranks = seed % 2 == 0 ? 2 : static_cast<int>(random.between(3, world_size()));
    const Overrides problem{fmt::format("grid.cells=[{}, {}]", random.between(9, 400), random.between(8, 12)),
                            fmt::format("time={{steps: {}, check_every: 1e6}}", ranks == 2 ? 10000 : 1000)};
    expect_same_as_undisturbed(ranks, problem,
                               {"exchange.method=shared", fmt::format("exchange.overlap={}", random.coin())});
  }
}

}  // namespace
}  // namespace halox::tests
