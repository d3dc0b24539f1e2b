#include "comm/plan/plan.hpp"

#include <gtest/gtest.h>

#include <map>

#include "halox/error.hpp"
#include "tests/support/ghosts.hpp"

namespace halox::detail {
namespace {

constexpr std::array<bool, 3> periodic{true, true, true};

/// The global number of the cell that the plans of all ranks deliver to each ghost of `rank`.
std::map<Index3, Index> delivered_to(int rank, const std::vector<Plan>& plans, const Decomposition& blocks) {
  const Grid& grid = blocks.grid();
  std::map<Index3, Index> ghosts;
  const auto deliver = [&](const Region& sent, const Region& received, const Box& senders_block) {
    EXPECT_TRUE(senders_block.contains(sent.owned));
    EXPECT_EQ(sent.owned.extents(), received.ghosts.extents());
    for_each_cell({{}, sent.owned.extents()}, [&](const Index3& n) {
      const Index number = kernels::cell_number(sent.owned.shifted(n).lo, grid.cells);
      EXPECT_TRUE(ghosts.emplace(received.ghosts.shifted(n).lo, number).second) << "a ghost is written twice";
    });
  };
  for (const Region& region : plans[rank].local) deliver(region, region, blocks.block(rank));
  for (const Neighbor& neighbor : plans[rank].neighbors) {
    const Plan& theirs = plans[neighbor.rank];
    const auto link = std::ranges::find(theirs.neighbors, rank, &Neighbor::rank);
    if (link == theirs.neighbors.end() || link->sends.size() != neighbor.receives.size()) {
      ADD_FAILURE() << "the two ends of a link disagree";
      continue;
    }
    for (std::size_t n = 0; n < link->sends.size(); ++n) {
      deliver(link->sends[n], neighbor.receives[n], blocks.block(neighbor.rank));
    }
  }
  return ghosts;
}

Box interior_of(const Decomposition& decomposition, const Halo& halo, int rank) {
  std::vector<Region> received;
  for (const Neighbor& neighbor : make_plan(decomposition, halo, rank).neighbors) {
    received.insert(received.end(), neighbor.receives.begin(), neighbor.receives.end());
  }
  return interiors_of(std::array{decomposition.block(rank)}, halo, received).front();
}

TEST(Plan, DeliversEveryGhostOnceAndNothingElse) {
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    tests::Random random(seed);
    const tests::Scenario scenario = tests::random_scenario(random, 40);
    const Grid& grid = scenario.decomposition.grid();
    std::vector<Plan> plans;
    for (int rank = 0; rank < scenario.decomposition.ranks(); ++rank) {
      plans.push_back(make_plan(scenario.decomposition, scenario.halo, rank));
    }

    for (int rank = 0; rank < scenario.decomposition.ranks(); ++rank) {
      const Plan& plan = plans[rank];
      std::map<Index3, Index> expected;
      const Box block = scenario.decomposition.block(rank);
      for_each_cell(scenario.halo.around(block), [&](const Index3& cell) {
        const std::optional<Index> origin = tests::origin_of(grid, scenario.halo, block, cell);
        if (origin && !block.contains(cell)) expected[cell] = *origin;
      });
      ASSERT_EQ(delivered_to(rank, plans, scenario.decomposition), expected);
      const Box interior = interior_of(scenario.decomposition, scenario.halo, rank);
      for (const Neighbor& neighbor : plan.neighbors) {
        for (const Region& region : neighbor.receives) {
          ASSERT_TRUE(interior.empty() || scenario.halo.around(interior).intersect(region.ghosts).empty());
        }
      }
    }
  }
}

TEST(Plan, NeedsOnlyItsNeighboursAmongAMillionRanks) {
  const Decomposition decomposition({{Index{1} << 16U, Index{1} << 16U, Index{1} << 16U}, periodic},
                                    Index3{100, 100, 100});
  const Plan plan = make_plan(decomposition, Halo::uniform(2), 999'999);
  ASSERT_EQ(plan.neighbors.size(), 26U);
  EXPECT_EQ(plan.neighbors.front().rank, 0);
  EXPECT_EQ(cells_in(plan.neighbors.front().receives), 8);
  EXPECT_EQ(make_plan(decomposition, {{1, 1, 1}, {1, 1, 1}, false}, 123'456).neighbors.size(), 6U);
}

TEST(Plan, LeavesInTheInteriorAllThatNeedsNoOtherRank) {
  const Decomposition decomposition({{30, 8, 8}, {false, true, false}}, Index3{3, 1, 1});
  const Halo lopsided{{1, 2, 2}, {3, 2, 2}};
  EXPECT_EQ(interior_of(decomposition, lopsided, 0), (Box{{0, 0, 0}, {7, 8, 8}}));
  EXPECT_EQ(interior_of(decomposition, lopsided, 1), (Box{{11, 0, 0}, {17, 8, 8}}));
}

TEST(Decomposition, TilesTheGridWithBlocksThatDifferByOneCellAtMost) {
  const Decomposition decomposition({{23, 19, 17}}, Index3{2, 3, 5});
  Index cells = 0;
  for (int rank = 0; rank < decomposition.ranks(); ++rank) {
    const Box block = decomposition.block(rank);
    cells += block.volume();
    EXPECT_EQ(decomposition.owners(block), std::vector{rank});
    EXPECT_TRUE((Box{{11, 6, 3}, {13, 8, 5}}.contains(block.extents())));
  }
  EXPECT_EQ(cells, 23 * 19 * 17);
}

TEST(Decomposition, AvoidsStridedFacesUnlessTheyAreMuchSmaller) {
  const auto parts = [](const Index3& cells, int ranks) {
    return Decomposition({cells, periodic}, ranks).process_grid();
  };
  EXPECT_EQ(parts({512, 512, 512}, 2), (Index3{1, 1, 2}));
  EXPECT_EQ(parts({512, 512, 512}, 16), (Index3{1, 4, 4}));
  EXPECT_EQ(parts({8192, 8192, 1}, 2), (Index3{1, 2, 1}));
  EXPECT_EQ(parts({4096, 32, 32}, 4), (Index3{4, 1, 1}));
  EXPECT_EQ(parts({9, 3, 5}, 7), (Index3{7, 1, 1}));
}

TEST(Decomposition, SuggestsARankCountThatFits) {
  try {
    const Decomposition too_many({{4, 4, 1}}, 11);
    FAIL() << too_many.ranks();
  } catch (const UsageError& error) {
    EXPECT_STREQ(error.what(), "11 ranks cannot each have a block of a 4 x 4 grid; use 9 ranks or more cells");
  }
}

}  // namespace
}  // namespace halox::detail
