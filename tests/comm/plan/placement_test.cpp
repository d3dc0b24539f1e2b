#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "comm/plan/plan.hpp"
#include "halox/error.hpp"

namespace halox::detail {
namespace {

/// Counted from the plans, as an exchange would send them.
Index cells_between_nodes(const Decomposition& decomposition, const std::vector<int>& node_of_rank) {
  Index cells = 0;
  for (int rank = 0; rank < decomposition.ranks(); ++rank) {
    for (const Neighbor& neighbor : make_plan(decomposition, {{1, 1, 1}, {1, 1, 1}, false}, rank).neighbors) {
      if (node_of_rank[neighbor.rank] != node_of_rank[rank]) cells += cells_in(neighbor.sends);
    }
  }
  return cells;
}

std::vector<int> nodes_of_sizes(const std::vector<int>& sizes) {
  std::vector<int> node_of_rank;
  for (int node = 0; node < std::ssize(sizes); ++node) node_of_rank.insert(node_of_rank.end(), sizes[node], node);
  return node_of_rank;
}

const Decomposition cube_of_512({{64, 64, 64}, {true, true, true}}, Index3{8, 8, 8});

TEST(Placement, LeavesThreeQuartersOfRankOrdersTrafficWhateverTheLaunchersOrder) {
  std::vector<int> nodes = nodes_of_sizes(std::vector(64, 8));
  const Index in_rank_order = cells_between_nodes(cube_of_512, nodes);
  EXPECT_EQ(4 * cells_between_nodes(cube_of_512.placed(nodes), nodes), 3 * in_rank_order);

  for (int rank = 0; rank < 512; ++rank) nodes[rank] = 1000 - rank % 64;
  EXPECT_EQ(4 * cells_between_nodes(cube_of_512.placed(nodes), nodes), 3 * in_rank_order);
  std::ranges::shuffle(nodes, std::mt19937(1));
  EXPECT_EQ(4 * cells_between_nodes(cube_of_512.placed(nodes), nodes), 3 * in_rank_order);
}

TEST(Placement, GainsOnUnevenNodes) {
  std::vector<int> one_is_split(65, 8);
  one_is_split[0] = 3;
  one_is_split[7] = 5;
  std::vector<int> two_sizes;
  for (int pair = 0; pair < 8; ++pair) two_sizes.insert(two_sizes.end(), {24, 40});
  for (const std::vector<int>& sizes : {one_is_split, two_sizes}) {
    const std::vector<int> nodes = nodes_of_sizes(sizes);
    EXPECT_LT(10 * cells_between_nodes(cube_of_512.placed(nodes), nodes), 9 * cells_between_nodes(cube_of_512, nodes));
  }
}

TEST(Placement, DealsOutEachBlockOnceAndIsNeverWorseThanRankOrder) {
  std::mt19937 random(2);
  const auto up_to = [&](int most) { return static_cast<int>(random() % most) + 1; };
  for (int draw = 0; draw < 200; ++draw) {
    const Index3 parts{up_to(5), up_to(5), up_to(4)};
    const Grid grid{{parts[0] * up_to(6), parts[1] * up_to(6), parts[2] * up_to(6)},
                    {up_to(2) == 1, up_to(2) == 1, up_to(2) == 1}};
    const Decomposition linear(grid, parts);
    std::vector<int> nodes(linear.ranks());
    const int size = up_to(9);
    for (int rank = 0; rank < linear.ranks(); ++rank) nodes[rank] = draw % 2 == 0 ? rank / size : up_to(size);

    const Decomposition placed = linear.placed(nodes);
    std::set<int> places;
    for (int rank = 0; rank < placed.ranks(); ++rank) {
      EXPECT_EQ(placed.owners(placed.block(rank)), std::vector{rank});
      places.insert(linear.owners(placed.block(rank)).at(0));
    }
    EXPECT_EQ(std::ssize(places), linear.ranks());
    EXPECT_LE(cells_between_nodes(placed, nodes), cells_between_nodes(linear, nodes)) << "draw " << draw;
  }
}

TEST(Placement, KeepsRankOrderOnOneNodeAndWantsANodeForEachRank) {
  const Decomposition placed = cube_of_512.placed(std::vector(512, 7));
  for (int rank = 0; rank < 512; ++rank) EXPECT_EQ(placed.block(rank), cube_of_512.block(rank));
  EXPECT_THROW(static_cast<void>(cube_of_512.placed(std::vector(8, 0))), UsageError);
}

}  // namespace
}  // namespace halox::detail
