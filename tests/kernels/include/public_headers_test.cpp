#include "tests/kernels/include/public_headers.cuh"

#include <gtest/gtest.h>

#include "tests/support/random.hpp"

namespace halox::tests {
namespace {

static_assert(std::is_convertible_v<Index3, std::array<std::int64_t, 3>> && std::is_aggregate_v<Index3>,
              "released code relies on it");

TEST(ExchangeOnGpu, PublicHeadersGiveAKernelTheHostsAnswers) {
  Random random(1);
  const auto near = [&](Index low) {
    return Index3{random.between(low, low + 1), random.between(low, low + 1), random.between(low, low + 1)};
  };
  std::array<int, 9> times_true{};  // Of the comparisons, which come first.
  constexpr int questions = 400;
  for (int n = 0; n < questions; ++n) {
    const HeaderQuestion question{{near(0), near(1)}, {near(0), near(1)}, near(0)};
    const HeaderAnswers expected = answer(question);
    ASSERT_EQ(answer_on_gpu(question), expected);
    for (std::size_t each = 0; each < times_true.size(); ++each) times_true[each] += static_cast<int>(expected[each]);
  }
  for (const int count : times_true) EXPECT_TRUE(count > 0 && count < questions) << "a comparison went one way only";
}

}  // namespace
}  // namespace halox::tests
