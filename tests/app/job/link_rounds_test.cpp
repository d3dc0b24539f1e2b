#include "app/job/link_rounds.hpp"

#include <gtest/gtest.h>

#include <set>

namespace halox::app {
namespace {

Nodes nodes_with(const std::vector<int>& sizes) {
  Nodes nodes{{}, std::vector<std::string>(sizes.size())};
  for (int node = 0; node < std::ssize(sizes); ++node) nodes.of_rank.insert(nodes.of_rank.end(), sizes[node], node);
  return nodes;
}

struct Tournament {
  std::size_t rounds = 0;
  std::size_t pairs_within_nodes = 0;
  std::set<std::pair<int, int>> paired_nodes;
};

/// Checks that partners agree, that no pair comes twice, and that a node has one link in use at a time.
Tournament play(const Nodes& nodes, const std::function<Partners(int)>& partners_of) {
  std::vector<Partners> all;
  for (int rank = 0; rank < std::ssize(nodes.of_rank); ++rank) all.push_back(partners_of(rank));
  Tournament tournament{all[0].size(), 0, {}};
  std::set<RankPair> seen;
  for (std::size_t round = 0; round < tournament.rounds; ++round) {
    std::set<int> busy_nodes;
    for (int rank = 0; rank < std::ssize(all); ++rank) {
      EXPECT_EQ(all[rank].size(), tournament.rounds);
      const int other = all[rank].at(round);
      if (other == no_partner) continue;
      EXPECT_TRUE(other != rank && all[other].at(round) == rank && seen.insert({rank, other}).second);
      const auto [here, there] = std::pair(nodes.of_rank[rank], nodes.of_rank[other]);
      EXPECT_TRUE(here == there || busy_nodes.insert(here).second);
      if (here < there) tournament.paired_nodes.emplace(here, there);
      if (here == there && rank < other) ++tournament.pairs_within_nodes;
    }
  }
  return tournament;
}

Tournament all_links(const Nodes& nodes) {
  return play(nodes, [&](int rank) { return partners_for_all_links(nodes, rank); });
}

TEST(LinkRounds, HoldAllPairsInANodeAndAllPairsOfUpTo64Nodes) {
  for (const std::vector<int>& sizes : {std::vector{1}, {2}, {7}, {1, 1}, {4, 1, 3}, {8, 2, 1}, std::vector(64, 2)}) {
    const Tournament tournament = all_links(nodes_with(sizes));
    std::size_t within = 0;
    for (const int size : sizes) within += size * (size - 1) / 2;
    EXPECT_EQ(tournament.pairs_within_nodes, within);
    EXPECT_EQ(tournament.paired_nodes.size(), sizes.size() * (sizes.size() - 1) / 2);
  }
}

TEST(LinkRounds, AreSeventyForAThousandRanksAndReachEveryNode) {
  const Tournament tournament = all_links(nodes_with(std::vector(125, 8)));
  EXPECT_EQ(tournament.rounds, 70);
  std::vector<int> links_of_node(125);
  for (const auto& [one, another] : tournament.paired_nodes) {
    ++links_of_node[one];
    ++links_of_node[another];
  }
  EXPECT_GE(std::ranges::min(links_of_node), 62);
}

TEST(LinkRounds, LetEveryRankOfTwoNodesCrossTheNetwork) {
  for (int rank = 0; rank < 8; ++rank) {
    EXPECT_EQ(std::ranges::count(partners_for_all_links(nodes_with({4, 4}), rank), (rank + 4) % 8), 1);
  }
}

TEST(LinkRounds, OfAWholeSlowNodeAreFew) {
  const Nodes nodes = nodes_with({64, 1});
  std::vector<RankPair> pairs{{0, 64}};
  for (int a = 0; a < 64; ++a) {
    for (int b = 0; b < a; ++b) pairs.push_back({b, a});
  }
  const Tournament tournament = play(nodes, [&](int rank) { return partners_for(pairs, 64, nodes, rank); });
  EXPECT_EQ(tournament.pairs_within_nodes, 2016);
  EXPECT_LT(tournament.rounds, 128);
}

TEST(LinkRounds, OfNeighborsJoinTheNodesThatShareAFace) {
  const Nodes nodes = nodes_with({2, 2, 2, 2});
  for (const bool periodic : {false, true}) {
    const auto pairs = pairs_between_neighbors(nodes, Decomposition({{16, 1, 1}, {periodic, false, false}}, 8));
    std::set<std::pair<int, int>> expected{{0, 1}, {1, 2}, {2, 3}};
    if (periodic) expected.emplace(0, 3);
    const Tournament tournament = play(nodes, [&](int rank) { return partners_for(pairs, pairs.size(), nodes, rank); });
    EXPECT_EQ(tournament.paired_nodes, expected);
    EXPECT_EQ(tournament.rounds, 2);
    EXPECT_EQ(partners_for(pairs, 1, nodes, 0).size(), expected.size());
  }
}

}  // namespace
}  // namespace halox::app
