// The orders of convergence against exact solutions, and conservation. The errors are printed for docs/validation.md.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

namespace halox::tests {
namespace {

void expect_order(const std::string& yaml, int axes, int order, const Overrides& overrides = {}) {
  on_first(2, [&](MPI_Comm comm) {
    const auto error_at = [&](int cells) {
      Overrides all = overrides;
      all.insert(all.end(),
                 {"parallel={backend: cpu, threads: 1}",
                  fmt::format("grid.cells=[{0},{0}{1}]", cells, axes == 3 ? fmt::format(",{}", cells) : "")});
      return solve_text(comm, yaml, all).validation.value_or(app::Validation{}).largest_error.value_or(NAN);
    };
    const double coarse = error_at(24);
    const double fine = error_at(48);
    EXPECT_NEAR(std::log2(coarse / fine), order, 0.1);
    if (detail::rank_in(comm) == 0) {
      fmt::print("order {}: errors {:.2e} and {:.2e}, so {:.2f}\n", order, coarse, fine, std::log2(coarse / fine));
    }
  });
}

// These two solutions are exact for the time stepping and continuous in space, so only the Laplacian errs.
TEST(Convergence, OfHeatInSpace) {
  for (const int order : {2, 4, 6, 8}) {
    expect_order(R"(
grid: {length: [2*pi, 2*pi, 2*pi]}
equation: {type: heat}
fields: {u: {initial: sin(x)*cos(y)*sin(z)}}
boundary: {x: {dirichlet: 0}, y: {neumann: 0}}
time: {steps: 100, dt: 0.001}
validate: {exact: {u: (1 - 3*0.001)^100 * sin(x)*cos(y)*sin(z)}}
)",
                 3, order, {fmt::format("equation.order={}", order)});
  }
}

TEST(Convergence, OfWaveInSpace) {
  for (const int order : {2, 4, 6, 8}) {
    expect_order(R"(
parameters: {dt: 0.01, turn: 2*asin(dt*1.5*sqrt(3)/2)}
grid: {length: [2*pi, 2*pi, 2*pi]}
equation: {type: wave, speed: 1.5}
fields: {u: {initial: sin(x)*cos(y)*sin(z), rate: -2*sin(x)*cos(y)*sin(z)}}
boundary: {x: {dirichlet: 0}, y: {neumann: 0}}
time: {steps: 50, dt: dt}
validate: {exact: {u: (cos(50*turn) - 2*dt*sin(50*turn)/sin(turn)) * sin(x)*cos(y)*sin(z)}}
)",
                 3, order, {fmt::format("equation.order={}", order)});
  }
}

// The solution is neither odd nor even about the boundaries, which is the usual case.
TEST(Convergence, BetweenMirroringBoundariesIsOfSecondOrderWhateverTheStencil) {
  expect_order(R"(
grid: {length: [1, 1]}
equation: {type: heat, order: 8, source: -2}
fields: {u: {initial: x^2}}
boundary: {x: {dirichlet: x^2}}
time: {end: 0.5}
validate: {exact: {u: x^2}}
)",
               2, 2);
}

TEST(Convergence, OfPoisson) {
  expect_order(R"(
grid: {length: [1, 1]}
equation: {type: poisson, source: 2*pi^2*sin(pi*x)*sin(pi*y)}
fields: {u: {initial: 0}}
boundary: {dirichlet: x - y}
time: {steps: 100000, tolerance: 1e-10}
validate: {exact: {u: sin(pi*x)*sin(pi*y) + x - y}}
)",
               2, 2);
}

TEST(Convergence, OfVaryingDiffusivity) {
  expect_order(R"(
grid: {length: [2*pi, 2*pi]}
equation: {type: heat, diffusivity: 3 + sin(x), source: (2*(3 + sin(x))*sin(x) - cos(x)^2)*cos(y)}
fields: {u: {initial: sin(x)*cos(y)}}
time: {end: 3}
validate: {exact: {u: sin(x)*cos(y)}}
)",
               2, 2);
}

TEST(Conservation, InsulatedAndPeriodicHeatKeepsItsMean) {
  const std::string yaml = R"(
grid: {cells: [24, 17, 13], length: [1, 2, 3]}
equation: {type: heat}
fields: {u: {initial: 1 + noise(3)}}
time: {steps: 500}
parallel: {backend: cpu, threads: 1}
)";
  // Once the field is nearly uniform, its cells round alike, so the mean may wander by an ulp a step. Weights that
  // did not cancel would instead move it the same way every step.
  const double random_walk = std::numeric_limits<float>::epsilon() * std::sqrt(500.0);
  for (const std::string boundary : {"boundary=periodic", "boundary={neumann: 0}"}) {
    for (const std::string equation : {"equation.order=2", "equation.order=8", "equation.diffusivity=1 + 49*(x > y)"}) {
      for (const auto& [precision, drift] :
           {std::pair{"grid.precision=double", 1e-15}, {"grid.precision=single", random_walk}}) {
        on_first(3, [&, precision = precision, drift = drift](MPI_Comm comm) {
          const app::FieldSummary before = solve_text(comm, yaml, {precision, "time.steps=0"}).fields[0];
          const app::FieldSummary after = solve_text(comm, yaml, {precision, boundary, equation}).fields[0];
          EXPECT_NEAR(after.mean, before.mean, drift) << boundary << ' ' << equation << ' ' << precision;
          EXPECT_LT(after.max - after.min, 0.8 * (before.max - before.min));
        });
      }
    }
  }
}

}  // namespace
}  // namespace halox::tests
