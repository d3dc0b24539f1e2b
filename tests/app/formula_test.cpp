#include "app/input/formula.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "kernels/statistics.hpp"

namespace halox::app {
namespace {

const Mesh mesh{2, {{10, 4, 1}, {false, true, false}}, {0.5, 2, 1}, {-1, 0, 0}};
Parameters parameters{{{"width", -3}, {"größe", 2}}};
const Scope scope{&parameters, 2};

double at(const std::string& text, const Index3& cell = {3, 1, 0}) {
  return Evaluator(Formula(text, scope, {}), mesh).at(cell);
}

TEST(Formula, FollowsTheUsualRules) {
  for (const auto& [text, expected] :
       std::vector<std::pair<std::string, double>>{{"x", 0.75},
                                                   {"y + j + nx + ny", 18},
                                                   {"-i^2", -9},
                                                   {"-2^2", -4},
                                                   {"2^3^2", 512},
                                                   {"2**-1", 0.5},
                                                   {"width^2", 9},
                                                   {"größe*pi", 2 * std::numbers::pi},
                                                   {"1 - 2 - 3", -4},
                                                   {"8/4/2", 1},
                                                   {"2*-i", -6},
                                                   {"i > 2 ? 5 : 7", 5},
                                                   {"i <= 2", 0},
                                                   {"i/10 == 0.3", 1},
                                                   {"log(exp(2))", 2},
                                                   {"max(1, i, 2)", 3},
                                                   {"min(1,5)", 1},
                                                   {"mod(-1, 4)", 3},
                                                   {"1.0d-3*1_000", 1},
                                                   {"010 + .5", 10.5},
                                                   {"i>1 && 0.5", 1},
                                                   {"i != 3 || j == 0", 0},
                                                   {"1 - -1", 2},
                                                   {"0 < x && x < 1", 1},
                                                   {"(i < 4) < 2", 1},
                                                   {"i < 4 == 1", 1},
                                                   {"i < 2 ? i < 3 : max(i < 1, j < 2)", 1},
                                                   {"1 < 2 ? -1 : +1", -1},
                                                   {"1e+2 + 1e300/1e300", 101}}) {
    EXPECT_EQ(at(text), expected) << text;
  }
}

TEST(Formula, WrapsAPeriodicAxisAndNoOther) {
  EXPECT_EQ(at("j", {0, -1, 0}), 3);
  EXPECT_EQ(at("i", {-1, 0, 0}), -1);
  EXPECT_EQ(Evaluator(Formula("x + 100*j", scope, {}), mesh).on_wall({11, 5, 0}, 0), 104);
}

TEST(Formula, NoiseDependsOnTheSeedAndTheGlobalCell) {
  EXPECT_EQ(at("noise(7)"), static_cast<double>(kernels::mix(kernels::mix(13) ^ 7U) >> 11U) / 0x1p53);
  EXPECT_EQ(at("noise(7)", {3, 5, 0}), at("noise(7)"));
}

TEST(Formula, KnowsTheAxesThatItUses) {
  const Formula formula("sin(y) + nx", scope, {});
  EXPECT_FALSE(formula.varies_along(0));
  EXPECT_TRUE(formula.varies_along(1));
  EXPECT_FALSE(Formula("pi*width", scope, {}).varies_in_space());
}

TEST(Formula, RefusesWhatCouldBeMisread) {
  for (const auto& [text, message] :
       std::vector<std::pair<std::string, std::string>>{{"1,5", "decimal comma"},
                                                        {"sin(0,5*x)", "decimal comma"},
                                                        {"max(0,5*x, 1)", "decimal comma"},
                                                        {"x = 1", "cannot hold '='"},
                                                        {"x < = 1", "cannot hold '='"},
                                                        {"z", "has 2 axes"},
                                                        {"t", "only validate.exact"},
                                                        {"widht", "did you mean 'width'"},
                                                        {"2x", "operator is missing"},
                                                        {"1 2", "operator is missing"},
                                                        {"sin x", "is a function"},
                                                        {"(x", "never closed"},
                                                        {"x)", "closes nothing"},
                                                        {"x +", "cannot read"},
                                                        {"x * * 2", "cannot read"},
                                                        {"x % 2", "no meaning"},
                                                        {"", "cannot read"},
                                                        {"1e999", "out of a double's range"},
                                                        {"x ? 1", "cannot read"},
                                                        {"0.2 < x < 0.8", "do not chain"},
                                                        {"i == j == 3", "do not chain"},
                                                        {"0 < sin(x) <= 1", "do not chain"},
                                                        {"pow(2)", "cannot read"}}) {
    try {
      ADD_FAILURE() << text << " gave " << at(text);
    } catch (const FormulaError& error) {
      EXPECT_NE(std::string(error.what()).find(message), std::string::npos) << text << ": " << error.what();
    }
  }
}

}  // namespace
}  // namespace halox::app
