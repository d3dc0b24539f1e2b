#include <gtest/gtest.h>

#include "tests/support/run_file.hpp"

namespace halox::tests {
namespace {

const std::string base = small_run;

TEST(Settings, HaveTheDocumentedDefaults) {
  const app::Settings settings = settings_of(base);
  const app::Problem problem = problem_of(settings);
  EXPECT_EQ(settings.name, "run");
  EXPECT_EQ(settings.time.check_every, 100);
  EXPECT_EQ(settings.validate.tolerance, 1e-12);
  EXPECT_EQ(settings_of(base, {"grid.precision=single"}).validate.tolerance, 1e-5);
  EXPECT_TRUE(problem.mesh.grid.periodic[0] && problem.mesh.grid.periodic[1]);
  EXPECT_EQ(problem.dt, 0.9 * 0.25);
}

TEST(Settings, AnEndTimeTakesTheFewestStepsAndLandsOnIt) {
  const auto steps_and_dt = [](const std::string& time) {
    const app::Problem problem = problem_of(settings_of(base, {"time=" + time}));
    return std::pair(problem.steps, problem.dt.value_or(-1));
  };
  EXPECT_EQ(steps_and_dt("{end: 1}"), std::pair(Index{5}, 0.2));
  EXPECT_EQ(steps_and_dt("{end: 0.07, dt: 0.01}").first, 7);  // 0.07 / 0.01 is a little above 7.
  EXPECT_EQ(steps_and_dt("{end: 0}").first, 0);
}

TEST(Settings, CellsPerRankGrowTheGrid) {
  const app::Settings settings = settings_of(base, {"grid={cells_per_rank: [8, 6]}", "parallel.process_grid=[3,2]"});
  EXPECT_EQ(problem_of(settings, 6).mesh.grid.cells, (Index3{24, 12, 1}));
  EXPECT_EQ(problem_of(settings_of(base, {"grid={cells_per_rank: [4, 4, 4]}"}), 7).mesh.grid.cells, (Index3{4, 4, 28}));
}

TEST(Settings, SetAddsReplacesAndRemovesKeys) {
  const app::Settings settings =
      settings_of(base, {"time.steps=null", "time.end=2", "fields.v.initial=1", "validate.serial=null"});
  EXPECT_EQ(settings.time.steps, std::nullopt);
  EXPECT_EQ(settings.time.end, 2);
  EXPECT_EQ(settings.fields.size(), 2U);
}

TEST(Settings, ASampleThatMissesTheMaterialIsNoError) {
  const app::Problem problem =
      problem_of(settings_of(base, {"grid.cells=[9000,9000]", "equation.diffusivity=(i == 4000)*(j == 77)"}));
  EXPECT_TRUE(problem.dt_is_estimate());
  EXPECT_EQ(problem.dt, std::nullopt);
}

TEST(Settings, WhatHasNoEffectOrTwoMeaningsIsRefused) {
  for (const auto& [assignment, cause] :
       std::vector<std::pair<std::string, std::string>>{{"output.every=5", "nothing is written"},
                                                        {"validate={tolerance: 1e-3}", "nothing is compared"},
                                                        {"parameters.unused=1", "nothing uses it"},
                                                        {"time.steps=10.000", "10_000"},
                                                        {"name=run #2", "comment"}}) {
    const std::string refusal = refusal_of(base, {assignment});
    EXPECT_NE(refusal.find(cause), std::string::npos) << assignment << ": " << refusal;
  }
}

TEST(Settings, WhatIsAllowedButDoubtfulIsWarnedOf) {
  const std::vector<std::string> warnings = settings_of(base, {"validate.reference={steps: 500}"}).warnings;
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_NE(warnings[0].find("validation will fail"), std::string::npos) << warnings[0];
  EXPECT_EQ(
      settings_of(base, {"validate={serial: true, tolerance: 0}", "name='run #2'", "parameters.a=1", "time.dt=a/9"})
          .warnings,
      std::vector<std::string>{});
}

TEST(BadInput, NamesTheFileLineKeyAndFix) {
  EXPECT_EQ(refusal_of(base + "  check_evry: 5\n"),
            "run.yaml:9: time.check_evry: unknown key; did you mean 'check_every'?");
  EXPECT_EQ(refusal_of(base + "  steps: 20\n"),
            "run.yaml:9: time.steps: the key is given twice (first on line 8); keep one of them");
  EXPECT_EQ(refusal_of(base + "  check_every: [1]\n"),
            "run.yaml:9: time.check_every: expected a whole number, not a list");
  EXPECT_EQ(refusal_of(base + "  dt: -1\n"), "run.yaml:9: time.dt: must be above zero, not -1");
  EXPECT_EQ(refusal_of(base + "  dt: 0.26\n"),
            "run.yaml:9: time.dt: 0.26 breaks the CFL condition, so it is unstable; use at most 0.25, or auto");
  EXPECT_EQ(refusal_of(base + "boundary: {fixed: sinn(x)}\n"),
            "run.yaml:9: boundary.fixed: unknown name 'sinn'; did you mean 'sin'?");
  EXPECT_EQ(refusal_of(base, {}, 11),
            "run.yaml:2: grid.cells: 11 ranks cannot each have a block of a 8 x 6 grid; use 10 ranks or more cells");
  EXPECT_EQ(refusal_of(base, {"grid.cell=null"}),
            "--set 'grid.cell=null': grid.cell: unknown key; did you mean 'cells'?");
}

TEST(BadInput, IsRefusedWithItsCause) {
  for (const auto& [assignment, message] : std::vector<std::pair<std::string, std::string>>{
           {"time.steps=null", "time.steps: missing"},
           {"time.end=1", "steps or end, not both"},
           {"time.steps", "write KEY=VALUE"},
           {"grid.cells.x=3", "holds no keys"},
           {"grid.cells[0]=3", "give 'cells' as a whole"},
           {"grid.cells=[0,4]", "must be from 1"},
           {"grid.cells=[1,2,3,4]", "1 to 3 items"},
           {"grid.cells=[1e9,1e9]", "would fit in no memory"},
           {"equation.order=3", "must be 2, 4, 6 or 8"},
           {"equation.type=haet", "did you mean 'heat'"},
           {"equation.diffusivity=-1", "it must be zero or more"},
           {"equation.diffusivity=0", "zero everywhere"},
           {"equation={type: poisson, speed: 1}", "poisson does not use this key"},
           {"equation={type: poisson, diffusivity: 1}", "Jacobi does not use this key"},
           {"equation={type: poisson, omega: 1.5}", "diverges above 1"},
           {"equation={type: heat, order: 4, diffusivity: 1 + x}", "needs order 2"},
           {"equation={type: custom, points: []}", "at least one point"},
           {"equation={type: custom, points: [{offset: [9, 0], weight: 1}]}", "must be from -8 to 8"},
           {"equation={type: custom, points: [{offset: [1], weight: 1}]}", "expected 2 items"},
           {"equation={type: custom, points: [{offset: [1, 0], weight: 1e308}, {offset: [1, 0], weight: 1e308}]}",
            "weights are out of range"},
           {"validate.exact={u: log(x - t)}", "gives NaN at cell [0, 0]"},
           {"boundary={dirichlet: 0, x: periodic}", "cannot be mixed"},
           {R"(fields={"\uffff": {}})", "printable text"},
           {"fields.u.rate=1", "heat does not use this key"},
           {"time={steps:\u00a05}", "no-break space"},
           {"fields={}", "at least one field"},
           {"boundary=dirichlet", "needs a value"},
           {"boundary={dirichlet: 0, neumann: 0}", "exactly one condition"},
           {"boundary.z=periodic", "has no z axis"},
           {"boundary.x={low: {fixed: 0}}", "boundary.x.high: missing"},
           {"boundary.x={low: periodic, high: {fixed: 0}}", "only one side is periodic"},
           {"parallel.tile=16", "cells along x and y"},
           {"parallel.tile=16x4x2", "only a grid of three axes"},
           {"parallel.process_grid=[2,2]", "makes 4 ranks, but there are 1"},
           {"exchange.method=rma-fense", "did you mean 'rma-fence'"},
           {"output.probes=[[8,0]]", "outside the 8 x 6 grid"},
           {"validate.exact={v: 0}", "no such field"},
           {"validate.reference={}", "compares nothing"},
           {"validate.reference={fields: {u: {}}}", "compares nothing"},
           {"validate.reference={fields: {v: {min: 0}}}", "no such field"},
           {"validate.reference={fields: {u: {probes: [1]}}}", "output.probes has 0 cells"},
           {"validate.reference={history: [{step: 5, change: {u: 1}}]}", "no check at step 5"},
           {"validate.reference=missing.yaml", "cannot read it"}}) {
    const std::string refusal = refusal_of(base, {assignment});
    EXPECT_NE(refusal.find(message), std::string::npos) << assignment << ": " << refusal;
  }
}

TEST(BadInput, AnInitialValueMustFitItsPrecision) {
  EXPECT_EQ(refusal_of(base, {"fields.u.initial=1e39"}), "accepted");
  EXPECT_NE(refusal_of(base, {"fields.u.initial=1e39", "grid.precision=single"}).find("too large"), std::string::npos);
}

TEST(BadInput, AMirroringBoundaryNeedsAnAxisAsLongAsTheRadius) {
  EXPECT_NE(
      refusal_of(base, {"equation.order=8", "grid.cells=[8,3]", "boundary.y={neumann: 0}"}).find("mirrors 4 cells"),
      std::string::npos);
  EXPECT_EQ(refusal_of(base, {"equation.order=8", "grid.cells=[8,3]", "boundary.y={fixed: 0}"}), "accepted");
}

}  // namespace
}  // namespace halox::tests
