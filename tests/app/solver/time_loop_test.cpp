#include "app/solver/time_loop.hpp"

#include <gtest/gtest.h>

#include "tests/support/run_file.hpp"

namespace halox::tests {
namespace {

TEST(TimeLoop, ConvergesOnlyAtACheckWhereEveryFieldIsBelowTheTolerance) {
  const app::Problem problem = problem_of(settings_of(small_run, {"time={steps: 10, check_every: 4, tolerance: 0.5}"}));
  EXPECT_TRUE(has_converged(problem, {4, {0.4, 0.1}}));
  EXPECT_TRUE(has_converged(problem, {10, {0.4, 0.1}}));
  EXPECT_FALSE(has_converged(problem, {4, {0.4, 0.5}}));
  EXPECT_FALSE(has_converged(problem, {5, {0.4, 0.1}}));
  EXPECT_FALSE(has_converged(problem, {0, {0, 0}}));
}

}  // namespace
}  // namespace halox::tests
