// Each compared value passes just inside its tolerance, and fails just outside it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

namespace halox::tests {
namespace {

/// Every cell is -4, and stays so; a tolerance of 0.25 then allows an error of 1.
std::vector<std::string> failures_against(MPI_Comm comm, const std::string& comparison) {
  const std::string yaml = R"(
grid: {cells: [8, 6]}
equation: {type: heat}
fields: {u: {initial: -4}}
time: {steps: 2, dt: 0.125}
output: {probes: [[7, 5]]}
parallel: {backend: cpu}
validate: {tolerance: 0.25}
)";
  return solve_text(comm, yaml, {"validate." + comparison}).validation.value().failed;
}

TEST(Tolerance, IsAShareOfTheFieldsMagnitudeForEveryComparedValue) {
  on_first(2, [](MPI_Comm comm) {
    for (const std::string comparison :
         {"reference.fields.u.min=-4 + {}", "reference.fields.u.max=-4 + {}", "reference.fields.u.mean=-4 + {}",
          "reference.fields.u.rms=4 + {}", "reference.fields.u.probes=[-4 + {}]", "reference.time=0.25 + {}/16",
          "exact.u=-4 + {}*(i == 6)*(j == 4)"}) {
      for (const double error : {-1.01, -0.99, 0.99, 1.01}) {
        EXPECT_EQ(failures_against(comm, fmt::format(fmt::runtime(comparison), error)).size(),
                  std::abs(error) > 1 ? 1U : 0U)
            << comparison << ", off by " << error;
      }
    }
  });
}

}  // namespace
}  // namespace halox::tests
