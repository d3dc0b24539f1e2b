#include <gtest/gtest.h>

#include <numeric>

#include "kernels/reduce/cpu/row_sums.hpp"
#include "kernels/stage/cell_formulas.hpp"
#include "tests/support/random.hpp"

namespace halox::kernels {
namespace {

BinnedSum sum_of(const std::vector<double>& terms) {
  return std::transform_reduce(terms.begin(), terms.end(), BinnedSum{}, std::plus<>{}, BinnedSum::of);
}

std::vector<double> scattered_terms(tests::Random& random, Index count, Index exponents) {
  std::vector<double> terms;
  for (Index n = 0; n < count; ++n) {
    const auto mantissa = static_cast<double>(random.between(-(Index{1} << 52U), Index{1} << 52U));
    terms.push_back(std::ldexp(mantissa, static_cast<int>(random.between(-exponents, exponents)) - 52));
  }
  return terms;
}

TEST(BinnedSum, KeepsWhatAPlainSumCancelsAway) {
  EXPECT_EQ(sum_of({1e16, 1, -1e16, 0.5}).value(), 1.5);
  EXPECT_EQ(sum_of({0x1p1023, -0x1p1022}).value(), 0x1p1022);
  EXPECT_EQ(sum_of({5e-324, 5e-324}).value(), 1e-323);
  EXPECT_EQ(sum_of({}).value(), 0);
}

TEST(BinnedSum, IsNotFiniteIfATermIsNot) {
  EXPECT_TRUE(std::isnan(sum_of({1, INFINITY}).value()));
  EXPECT_TRUE(std::isnan(sum_of({NAN, 1}).value()));
}

TEST(BinnedSum, HasTheSameBitsInAnyOrderAndGrouping) {
  tests::Random random(1);
  for (const Index exponents : {3, 60, 900}) {
    std::vector<double> terms = scattered_terms(random, 500, exponents);
    const double expected = sum_of(terms).value();
    for (int shuffle = 0; shuffle < 20; ++shuffle) {
      for (double& term : terms) std::swap(term, terms[random.between(0, 499)]);
      const auto cut = terms.begin() + random.between(0, 500);
      EXPECT_EQ((sum_of({cut, terms.end()}) + sum_of({terms.begin(), cut})).value(), expected);
    }
  }
}

TEST(BinnedSum, VectorKernelsGiveTheDigitsOfTheScalarSum) {
  tests::Random random(2);
  for (const std::string& set : instruction_sets()) {
    const RowSums<double> kernels = row_sums<double>(set);
    for (const Index count : {1, 7, 8, 9, 8191, 8192}) {
      std::vector<double> terms = scattered_terms(random, count, 100);
      const BinnedSum expected = sum_of(terms);
      for (const int least_top : {BinnedSum::lowest_top, expected.top - 1, expected.top, expected.top + 1}) {
        const BinnedSum sum = kernels.sum({Summand::value}, terms.data(), nullptr, {count}, least_top);
        const BinnedSum raised = expected + BinnedSum{.top = least_top};
        EXPECT_TRUE(sum.digits == raised.digits && sum.top == raised.top) << set << ' ' << count;
      }
      for (const double not_finite : {NAN, INFINITY}) {
        terms.back() = not_finite;
        EXPECT_FALSE(kernels.sum({Summand::square}, terms.data(), nullptr, {count}, 0).finite);
      }
    }
  }
}

TEST(BinnedSum, VectorKernelsSquareSinglePrecisionDifferencesInDouble) {
  std::vector<float> field(37, 4098);  // 4097 squared does not fit a float.
  const std::vector<float> other(37, 1);
  field.back() = 3;
  for (const std::string& set : instruction_sets()) {
    const auto sum = row_sums<float>(set).sum;
    EXPECT_EQ(sum({Summand::squared_difference}, field.data(), other.data(), {37}, 0).value(), 36 * 4097.0 * 4097 + 4)
        << set;
    EXPECT_EQ(sum({Summand::square, 0.5}, field.data(), nullptr, {37}, 0).value(), 36 * 2049.0 * 2049 + 2.25) << set;
  }
}

TEST(Checksum, MixesAsSplitMix64) {
  EXPECT_EQ(mix(0), 0xe220a8397b1dcdafU);
  EXPECT_EQ(Fingerprint::of(1.0F, 5).checksum, mix(mix(5) ^ 0x3f800000U));
}

TEST(Stencil, BalancedWeightsCancelExactlyInSinglePrecision) {
  Stencil stencil{.radius = 2, .arms = {{{0.1, -0.007}, {0.03, -0.002}, {1e-3, -1e-4}}}};
  stencil.balance(std::numeric_limits<float>::digits);
  const Weights<float> weights = weights_of<float>(stencil);
  double total = weights.centre;
  for (const auto& arm : weights.arms) total += 2.0 * arm[0] + 2.0 * arm[1];
  EXPECT_EQ(total, 0);
  EXPECT_NEAR(weights.arms[0][0], 0.1, 1e-8);
}

}  // namespace
}  // namespace halox::kernels
