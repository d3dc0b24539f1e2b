#include "comm/plan/strided_copy.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace halox::detail {
namespace {

TEST(StridedCopy, CopiesARunOfNeighbouringEntriesAsOneRow) {
  std::vector<kernels::RowNumber> entries(103);
  std::iota(entries.begin(), entries.end(), 500);
  entries[0] = 7;
  entries[101] = entries[102] = 3;
  std::vector<kernels::BoxCopy> copies;
  add_with_runs({{0, 16, 8, 0, entries.data()}, {1, 0, 8}, 8, 103, 1}, copies);
  ASSERT_EQ(copies.size(), 3U);
  const kernels::BoxCopy& run = copies[1];
  EXPECT_FALSE(run.has_row_list());
  EXPECT_EQ(std::tuple(run.from.offset, run.to.offset, run.row_bytes, run.rows), std::tuple(16 + 501 * 8, 8, 800, 1));
  EXPECT_EQ(std::pair(copies[0].rows, copies[2].from.start_of(1, 0)), std::pair(Index{1}, Index{16 + 3 * 8}));
}

}  // namespace
}  // namespace halox::detail
