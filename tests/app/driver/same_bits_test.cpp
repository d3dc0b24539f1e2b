// One problem gives one result, bit for bit, however it is run.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "kernels/grid/cpu/instruction_sets.hpp"
#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

namespace halox::tests {
namespace {

constexpr const char* problem = R"(
grid: {cells: [37, 11, 14], length: [1, 2, 3]}
equation: {type: heat, order: 4, source: sin(x*z)}
fields: {a: {initial: noise(1)}, b: {initial: x*y - noise(2)}}
boundary:
  x: {low: {dirichlet: 1 + y}, high: {neumann: 0.5*z}}
  y: {fixed: sin(x + 2*y)}
  z: periodic
time: {steps: 13, check_every: 7}
output: {probes: [[0, 0, 0], [36, 10, 13]]}
parallel: {backend: cpu, threads: 1}
exchange: {method: p2p, depth: 1, overlap: false}
)";

class SameBits : public testing::TestWithParam<std::string> {
 protected:
  using Check = std::function<void(MPI_Comm, const app::Results&)>;

  void SetUp() override {
    expected_ = fingerprint(solve_text(MPI_COMM_SELF, problem, {"grid.precision=" + GetParam()}));
  }

  void expect_same(int ranks, Overrides overrides, const Check& also = {}) {
    expect_same_with("p2p", ranks, std::move(overrides), also);
  }

  void expect_same_with(const std::string& method, int ranks, Overrides overrides, const Check& also) {
    overrides.push_back("grid.precision=" + GetParam());
    SCOPED_TRACE(std::to_string(ranks) + " ranks with " + testing::PrintToString(overrides));
    on_first_with(method, ranks, [&](MPI_Comm comm) {
      const app::Results results = solve_text(comm, problem, overrides);
      EXPECT_EQ(fingerprint(results), expected_);
      if (also) also(comm, results);
    });
  }

  /// Also expects the results to name the path that really ran.
  void expect_same_by(const std::string& method, int ranks, const std::string& backend, const std::string& buffers,
                      bool overlap) {
    expect_same(
        ranks,
        {"exchange.method=" + method, "parallel.backend=" + backend, "exchange.buffers=" + buffers,
         fmt::format("exchange.overlap={}", overlap)},
        [&](MPI_Comm comm, const app::Results& results) {
          EXPECT_EQ(results.path.method, method);
          EXPECT_EQ(results.strategy.overlap, overlap);
          if (const auto direct = backend == "cuda" && buffers == "auto" ? takes_device_memory(comm, method) : false) {
            EXPECT_EQ(results.path.buffers == Memory::device, *direct) << results.path.reason;
          }
        });
  }

 private:
  std::string expected_;
};

TEST_P(SameBits, AsTheSerialRecomputation) {
  expect_same(3, {"validate={serial: true, tolerance: 0}"},
              [](MPI_Comm, const app::Results& results) { expect_validated(results); });
}

TEST_P(SameBits, ForEveryMethodBufferKindAndRankCount) {
  for (std::size_t scenario = 0; const std::string& method : method_names()) {
    for (int ranks = 1; ranks <= world_size(); ++ranks) {
      if (!is_in_share(scenario++, 3)) continue;
      expect_same_by(method, ranks, "cpu", "auto", ranks % 2 == 0);
      if (backends().size() == 1) continue;
      expect_same_by(method, ranks, "cuda", "host", ranks % 2 == 1);
      expect_same_by(method, ranks, "cuda", "auto", ranks % 4 < 2);
    }
  }
}

TEST_P(SameBits, OnGpuByThePathThatThisMpiAllows) {
  for (const std::string& method : method_names()) expect_same_by(method, 3, "cuda", "auto", true);
}

TEST_P(SameBits, OnGpuInAStreamAndAsAGraph) {
  for (const std::string method : {"ipc", "nccl"}) {
    for (const auto& [ranks, depth] : {std::pair{1, 1}, {2, 2}, {3, 1}, {8, 1}}) {
      for (const bool graph : {false, true}) {
        const std::string exchange =
            fmt::format("exchange={{method: {}, graph: {}, depth: {}, overlap: {}}}", method, graph, depth, ranks != 3);
        expect_same_with(method, ranks, {"parallel.backend=cuda", exchange},
                         [&](MPI_Comm, const app::Results& results) {
                           EXPECT_EQ(results.path.method, method);
                           EXPECT_EQ(results.graph, graph ? app::GraphUse::ran : app::GraphUse::not_asked);
                         });
      }
    }
  }
}

TEST_P(SameBits, ForEveryProcessGridAndDepth) {
  for (const std::string& backend : backends()) {
    for (const Index3 parts : {Index3{1, 1, 1}, {4, 1, 1}, {1, 3, 1}, {1, 1, 7}, {2, 2, 2}, {3, 1, 2}}) {
      for (const int depth : {1, 2, 3, 6}) {
        expect_same(
            static_cast<int>(parts[0] * parts[1] * parts[2]),
            {fmt::format("parallel.process_grid={}x{}x{}", parts[0], parts[1], parts[2]), "parallel.backend=" + backend,
             fmt::format("exchange.depth={}", depth), fmt::format("exchange.overlap={}", depth != 3)},
            [&](MPI_Comm, const app::Results& results) { EXPECT_EQ(results.strategy.tuning.depth, depth); });
      }
    }
  }
}

TEST_P(SameBits, ForEveryThreadCountTileAndInstructionSet) {
  for (const std::string& set : kernels::instruction_sets()) {
    for (const int threads : {1, 2, 5}) {
      for (const std::string tile : {"auto", "8x1", "16x5"}) {
        for (const int depth : {1, 4}) {
          expect_same(1,
                      {"parallel.simd=" + set, fmt::format("parallel.threads={}", threads), "parallel.tile=" + tile,
                       fmt::format("exchange.depth={}", depth)},
                      [&](MPI_Comm, const app::Results& results) {
                        const kernels::Tuning& ran = results.strategy.tuning;
                        EXPECT_EQ(std::tie(ran.instruction_set, ran.threads, ran.depth), std::tie(set, threads, depth));
                        EXPECT_TRUE(tile == "auto" || tile == fmt::format("{}x{}", ran.tile[0], ran.tile[1]));
                      });
        }
      }
    }
  }
  expect_same(2, {"parallel.threads=3", "exchange.overlap=true"});
}

TEST_P(SameBits, OnGpuForEveryTile) {
  for (const std::string tile : {"32x8", "128x2", "4x3"}) {
    expect_same(2, {"parallel.backend=cuda", "parallel.tile=" + tile});
  }
}

INSTANTIATE_TEST_SUITE_P(Precision, SameBits, testing::Values("double", "single"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace halox::tests
