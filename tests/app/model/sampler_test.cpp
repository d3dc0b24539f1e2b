#include "app/model/sampler.hpp"

#include <gtest/gtest.h>

#include "app/model/face_mean.hpp"
#include "tests/support/run_file.hpp"

namespace halox::tests {
namespace {

TEST(Sampler, GivesEveryCellOfRowsLongerThanTheEvaluatorTakes) {
  const app::Problem problem =
      problem_of(settings_of(small_run, {"grid.cells=[1300,5,4]", "fields.u.initial=1 + i + 1e4*j + 1e5*k"}));
  for (const auto& [threads, length] : {std::pair{1, 2 * app::Evaluator::longest_row}, {4, 1283}}) {
    const Box box{{7, 1, 1}, {7 + length, 4, 3}};
    const app::Samples samples = app::Sampler(problem.fields[0].initial, problem.mesh, threads).at_centres(box);
    for_each_cell(box, [&](const Index3& cell) {
      ASSERT_EQ(samples.table()[cell], 1 + cell[0] + 10'000 * cell[1] + 100'000 * cell[2]);
    });
  }
}

TEST(HarmonicMeans, HoldOverTheWholeRangeOfDoubles) {
  const std::vector<double> a{1, 0, 0, 0x1p-1060, 0x1p1023, 0x1.8p1023};
  const std::vector<double> b{3, 5, 0, 0x3p-1060, 0x1p1023, 0x1p1022};
  std::vector<double> means(a.size());
  app::face_means(app::FaceMean::harmonic, a.data(), b.data(), 0.5, std::span(means));
  EXPECT_EQ(means, (std::vector<double>{0.75, 0, 0, 0x3p-1062, 0x1p1022, 0x1.8p1021}));
}

}  // namespace
}  // namespace halox::tests
