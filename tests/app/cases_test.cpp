// The files in tests/cases, whose expected values come from independent solvers.
#include <gtest/gtest.h>

#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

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

class Case : public testing::TestWithParam<std::string> {};

TEST_P(Case, PassesOnEveryRankCountAndBackEnd) {
  for (const std::string backend : {"cpu", "cuda"}) {
    if (backend == "cuda" && GetParam() == "published-jacobi" && gpu().name == "emulated") {
      continue;  // It would take hours.
    }
    std::string first;
    for (const int ranks : {1, 2, 3, 4, 7}) {
      SCOPED_TRACE(backend + " on " + std::to_string(ranks));
      on_first(ranks, [&](MPI_Comm comm) {
        const app::Results results =
            solve(comm, "tests/cases/" + GetParam() + ".yaml", {"parallel.backend=" + backend, "parallel.threads=1"});
        expect_validated(results);
        if (first.empty()) first = fingerprint(results);
        EXPECT_EQ(fingerprint(results), first);
      });
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cases, Case, testing::ValuesIn(case_names()), test_name);

}  // namespace
}  // namespace halox::tests
