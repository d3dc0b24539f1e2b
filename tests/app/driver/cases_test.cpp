// The files in tests/cases, whose expected values come from independent solvers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "comm/methods/registry.hpp"
#include "tests/support/solve.hpp"
#include "tests/support/transports.hpp"

namespace halox::tests {
namespace {

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(HALOX_SOURCE_DIR "/tests/cases")) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Case : public testing::TestWithParam<std::string> {
 protected:
  static app::Results solve_case(MPI_Comm comm, Overrides overrides) {
    overrides.emplace_back("parallel.threads=1");
    return solve(comm, "tests/cases/" + GetParam() + ".yaml", overrides);
  }

  static std::size_t number() {
    const std::vector<std::string> names = case_names();
    return std::ranges::find(names, GetParam()) - names.begin();
  }

  /// Whole, it takes the emulator minutes; cli.whole_jobs runs it so.
  static bool is_large() { return GetParam() == "published-jacobi"; }
  static bool is_a_solve() { return GetParam() == "implicit-3d" || GetParam() == "poisson-multigrid"; }
};

TEST_P(Case, PassesOnEveryRankCountAndBackEnd) {
  std::string first;
  for (const std::string& backend : backends()) {
    if (backend == "cuda" && is_large() && gpu().name == "emulated") continue;
    for (std::size_t scenario = number(); const int ranks : {1, 2, 3, 4, 7}) {
      if (backend == "cuda" && !is_in_share(scenario++, 5)) continue;
      SCOPED_TRACE(backend + " on " + std::to_string(ranks));
      on_first(ranks, [&](MPI_Comm comm) {
        const app::Results results = solve_case(comm, {"parallel.backend=" + backend});
        expect_validated(results);
        if (first.empty()) first = fingerprint(results);
        EXPECT_EQ(fingerprint(results), first);
      });
    }
  }
}

using CaseOnGpu = Case;

TEST_P(CaseOnGpu, GivesTheCpusBitsAtEveryDepthAndPrecision) {
  std::size_t scenario = number();
  for (const std::string precision : {"double", "single"}) {
    Overrides problem{"validate=null", "grid.precision=" + precision};
    if (is_large()) problem.insert(problem.end(), {"time={steps: 4, check_every: 4}", "grid.cells=[254,700]"});
    const auto bits = [&](MPI_Comm comm, Overrides how) {
      how.insert(how.end(), problem.begin(), problem.end());
      return fingerprint(solve_case(comm, how));
    };
    const std::string on_cpu = bits(MPI_COMM_SELF, {"parallel.backend=cpu"});
    for (const auto& [ranks, depth] : {std::pair{1, 2}, {2, 1}, {3, 4}, {4, 2}, {7, 3}}) {
      for (const bool overlap : {false, true}) {
        if (is_a_solve() && overlap != (ranks % 2 == 0)) continue;  // It ignores overlap, so the two are one run.
        if (!is_in_share(scenario++, 7)) continue;
        const Overrides how{"parallel.backend=cuda",
                            fmt::format("exchange={{depth: {}, overlap: {}}}", depth, overlap)};
        SCOPED_TRACE(fmt::format("{} on {} ranks with {}", precision, ranks, how.back()));
        on_first(ranks, [&](MPI_Comm comm) { EXPECT_EQ(bits(comm, how), on_cpu); });
      }
    }
  }
}

using CaseOnGpuBuffers = Case;

TEST_P(CaseOnGpuBuffers, PassesByEveryMethodOfMpis) {
  if (is_large() && gpu().name == "emulated") GTEST_SKIP() << "cli.whole_jobs runs it";
  std::string on_cpu;
  for (std::size_t scenario = number(); const std::string& method : methods_built()) {
    if (method == "shared" || detail::is_in_stream(method)) continue;
    if (is_a_solve() && !is_in_share(scenario++, 7)) continue;
    SCOPED_TRACE(method);
    const int ranks = method == "partitioned" ? world_size() : 2 + static_cast<int>(number() % 2);
    on_first_with(method, ranks, [&](MPI_Comm comm) {
      if (on_cpu.empty()) on_cpu = fingerprint(solve_case(MPI_COMM_SELF, {"parallel.backend=cpu"}));
      // Left to choose, the tuner may find staging faster.
      const std::string buffers = takes_device_memory(comm, method).value_or(false) ? "device" : "auto";
      const app::Results results =
          solve_case(comm, {"parallel.backend=cuda", "exchange.method=" + method, "exchange.buffers=" + buffers});
      expect_path(comm, {.memory = Memory::device, .method = method}, results.path);
      expect_validated(results);
      EXPECT_EQ(fingerprint(results), on_cpu);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Methods, CaseOnGpuBuffers, testing::ValuesIn(case_names()), test_name);
INSTANTIATE_TEST_SUITE_P(Cases, Case, testing::ValuesIn(case_names()), test_name);
INSTANTIATE_TEST_SUITE_P(Gpu, CaseOnGpu, testing::ValuesIn(case_names()), test_name);

}  // namespace
}  // namespace halox::tests
