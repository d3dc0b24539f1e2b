// The GPU kernels against the CPU's, on blocks of several tiles and marches, and on sums that span the doubles.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

namespace halox::tests {
namespace {

constexpr const char* tiled_problem = R"(
grid: {cells: [67, 31, 37]}
equation: {type: heat}
fields: {u: {initial: noise(1)}}
boundary: {x: {low: {dirichlet: noise(2)}, high: {fixed: noise(3)}}, y: {low: {fixed: 1}, high: {neumann: noise(4)}}}
time: {steps: 1}
exchange: {method: p2p, buffers: host, overlap: true}
)";

void expect_the_cpus_bits(int ranks, Overrides overrides) {
  SCOPED_TRACE(testing::PrintToString(overrides));
  on_first(ranks, [&](MPI_Comm comm) {
    overrides.emplace_back("parallel.backend=cuda");
    const std::string on_gpu = fingerprint(solve_text(comm, tiled_problem, overrides));
    overrides.back() = "parallel.backend=cpu";
    EXPECT_EQ(on_gpu, fingerprint(solve_text(comm, tiled_problem, overrides)));
  });
}

TEST(KernelsOnGpu, FuseAnyNumberOfSteps) {
  const std::string along_z = "boundary.z={low: {neumann: noise(5)}, high: {dirichlet: noise(6)}}";
  for (const int depth : {2, 3, 4, 9}) {
    for (const std::string equation : {"equation.source=noise(7)", "equation.diffusivity=1 + noise(8)"}) {
      const auto with = [&](Overrides more) {
        more.insert(more.end(),
                    {equation, fmt::format("exchange.depth={}", depth), fmt::format("time.steps={}", depth + 1)});
        return more;
      };
      expect_the_cpus_bits(1, with({along_z}));
      expect_the_cpus_bits(4, with({"parallel={process_grid: 2x2x1, tile: 8x8}", "grid.cells=41x39x9"}));
      expect_the_cpus_bits(
          2, with({"grid={cells: 150x45, precision: single}", "parallel={process_grid: 2x1, tile: 8x4}"}));
    }
  }
}

TEST(KernelsOnGpu, SumTermsOfAnySizeInAnyOrder) {
  for (const std::string exponent : {"1000*(2*noise(2) - 1)", "27*k - 1070", "1000 - 55*k", "-1074 + 70*noise(2)"}) {
    expect_the_cpus_bits(1, {"boundary=periodic", fmt::format("fields.u.initial=(noise(1) - 0.5)*2^({})", exponent)});
  }
}

TEST(KernelsOnGpu, SumMoreTilesThanALaunchHasBlocks) {
  expect_the_cpus_bits(1, {"boundary=periodic", "grid.cells=[300000]"});
}

}  // namespace
}  // namespace halox::tests
