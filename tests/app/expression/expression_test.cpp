#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "app/expression/evaluator.hpp"
#include "app/expression/parser.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::app {
namespace {

const Mesh mesh{2, {{10, 4, 1}, {false, true, false}}, {0.5, 2, 1}, {-1, 0, 0}};
Parameters parameters{{{"width", -3}, {"größe", 2}}};
const Scope scope{&parameters, 2};

double at(const std::string& text, const Index3& cell = {3, 1, 0}) {
  return Evaluator(parse_formula(text, scope), mesh).at(cell);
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
  EXPECT_EQ(Evaluator(parse_formula("x + 100*j", scope), mesh).on_boundary({11, 5, 0}, 0), 104);
}

TEST(Formula, TakesTheArithmeticAsWritten) {
  EXPECT_EQ(at("i + 1e16 - 1e16"), 4);
  EXPECT_EQ(at("i*0.1*10 - i"), 0x1p-51);
  EXPECT_EQ(at("i/10"), 0.3);
  EXPECT_TRUE(std::isnan(at("min(1, log(-1))")) && std::isnan(at("max(log(-1), 1)")));
}

TEST(Formula, HasEachFunctionUnderItsName) {
  const double x = 0.75;
  const std::map<std::string, double> expected{
      {"sin", std::sin(x)},   {"cos", std::cos(x)},     {"tan", std::tan(x)},     {"asin", std::asin(x)},
      {"acos", std::acos(x)}, {"atan", std::atan(x)},   {"sinh", std::sinh(x)},   {"cosh", std::cosh(x)},
      {"tanh", std::tanh(x)}, {"asinh", std::asinh(x)}, {"atanh", std::atanh(x)}, {"exp", std::exp(x)},
      {"log", std::log(x)},   {"ln", std::log(x)},      {"log2", std::log2(x)},   {"log10", std::log10(x)},
      {"sqrt", std::sqrt(x)}, {"erf", std::erf(x)},     {"erfc", std::erfc(x)}};
  for (const auto& [name, value] : expected) EXPECT_DOUBLE_EQ(at(name + "(x)"), value) << name;
  EXPECT_DOUBLE_EQ(at("acosh(i)"), std::acosh(3));
  EXPECT_DOUBLE_EQ(at("atan2(x, i)"), std::atan2(x, 3));
  const std::map<std::string, double> of_minus_two_and_a_half{{"abs", 2.5},  {"floor", -3}, {"ceil", -2},
                                                              {"round", -3}, {"rint", -2},  {"sign", -1}};
  for (const auto& [name, value] : of_minus_two_and_a_half) EXPECT_EQ(at(name + "(-2.5)"), value) << name;
}

TEST(Formula, KeepsTheSpellingThatStoredFilesHave) {
  EXPECT_EQ(parse_formula(" -1.50 * sin( x ) ** -2 + max(width, +1d3)", scope).canonical,
            "-1.5*sin(x)^ -2+max((-3), +1000)");
}

TEST(Formula, GivesARowTheValuesOfItsCellsWhateverRowCameBefore) {
  const Expression expression = parse_formula("sin(x)*cos(y) + (i > j ? noise(3) : j/nx)", scope);
  Evaluator evaluator(expression, mesh);
  for (const Index3& first : {Index3{0, 0, 0}, {0, 1, 0}, {2, 1, 0}, {-1, 5, 0}, {-1, 5, 0}, {0, 0, 0}}) {
    const std::span<const double> row = evaluator.row(first, 7);
    for (Index n = 0; n < 7; ++n) EXPECT_EQ(row[n], Evaluator(expression, mesh).at({first[0] + n, first[1], 0}));
  }
  const double at_centre = evaluator.at({-1, 0, 0});
  EXPECT_EQ(evaluator.on_boundary({-1, 0, 0}, 0), std::sin(-1.0) * std::cos(1.0));
  EXPECT_EQ(evaluator.at({-1, 0, 0}), at_centre);
}

TEST(Formula, MayNestAsDeeplyAsItsLengthAllows) {
  EXPECT_EQ(at(std::string(1999, '(') + "i" + std::string(1999, ')')), 3);
}

TEST(Formula, NoiseDependsOnTheSeedAndTheGlobalCell) {
  EXPECT_EQ(at("noise(7)"), static_cast<double>(kernels::mix(kernels::mix(13) ^ 7U) >> 11U) / 0x1p53);
  EXPECT_EQ(at("noise(7)", {3, 5, 0}), at("noise(7)"));
}

TEST(Formula, KnowsTheAxesThatItUses) {
  const Expression formula = parse_formula("sin(y) + nx", scope);
  EXPECT_FALSE(formula.varies_along(0));
  EXPECT_TRUE(formula.varies_along(1));
  EXPECT_FALSE(parse_formula("pi*width", scope).varies_in_space());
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
                                                        {"x +", "cannot read 'x +': it ends too soon"},
                                                        {"x * * 2", "'*' is out of place"},
                                                        {"--i", "'-' is out of place"},
                                                        {"x % 2", "no meaning"},
                                                        {"", "it ends too soon"},
                                                        {"1e999", "out of a double's range"},
                                                        {"x ? 1", "a '?' has no ':'"},
                                                        {"0.2 < x < 0.8", "do not chain"},
                                                        {"i == j == 3", "do not chain"},
                                                        {"0 < sin(x) <= 1", "do not chain"},
                                                        {"pow(2)", "pow takes 2 arguments"}}) {
    try {
      ADD_FAILURE() << text << " gave " << at(text);
    } catch (const FormulaError& error) {
      EXPECT_NE(std::string(error.what()).find(message), std::string::npos) << text << ": " << error.what();
    }
  }
}

}  // namespace
}  // namespace halox::app
