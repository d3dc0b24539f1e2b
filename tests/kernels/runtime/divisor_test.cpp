#include "kernels/runtime/divisor.hpp"

#include <gtest/gtest.h>

namespace halox::kernels {
namespace {

TEST(Divisor, DividesAsTheProcessorDoesAroundEachMultiple) {
  constexpr unsigned most = (1U << 31U) - 1;
  std::vector<unsigned> values{65535, 65536, 65537, 1'000'003, 1U << 30U, (1U << 30U) + 1, most};
  for (unsigned value = 1; value <= 1025; ++value) values.push_back(value);
  for (const unsigned value : values) {
    for (const unsigned number : {0U, value - 1, value, most / value * value - 1, most / value * value, most}) {
      const auto [quotient, remainder] = Divisor(value).divide(number);
      ASSERT_EQ(std::pair(quotient, remainder), std::pair(number / value, number % value)) << number << " / " << value;
    }
  }
}

}  // namespace
}  // namespace halox::kernels
