#include "app/job/outliers.hpp"

#include <gtest/gtest.h>

#include "app/io/reports/summary.hpp"

namespace halox::app {
namespace {

TEST(Outliers, ARankIsJudgedByItsTimeForEachUpdate) {
  EXPECT_TRUE(slow_ranks(std::vector<OwnWork>{{1, 100}, {1.3, 100}, {3, 300}, {0.9, 100}}).empty());
  const std::vector<Outlier> found = slow_ranks(std::vector<OwnWork>{{1, 100}, {1.2, 50}, {3, 300}, {1, 100}});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].ranks, std::vector{1});
  EXPECT_DOUBLE_EQ(found[0].ratio, 2.4);
}

TEST(Outliers, HalfOfTheRanksMayBeSlow) {
  EXPECT_EQ(slow_ranks(std::vector<OwnWork>{{2, 1}, {1, 1}}).at(0).ranks, std::vector{0});
  EXPECT_EQ(slow_ranks(std::vector<OwnWork>{{2, 1}, {2, 1}, {1, 1}, {1, 1}}).size(), 2);
}

TEST(Outliers, ATimeSliceOrASharedCoreMakesNone) {
  EXPECT_TRUE(slow_ranks(std::vector<OwnWork>{{0.001, 1}, {0.02, 1}}).empty());
  EXPECT_TRUE(slow_ranks(std::vector<OwnWork>{{1, 1, true}, {2, 1, true}, {1, 1, true}}).empty());
  EXPECT_TRUE(slow_ranks(std::vector<OwnWork>{{0, 0}, {0, 0}}).empty());
  EXPECT_TRUE(slow_ranks(std::vector<OwnWork>{{9, 1}}).empty());
}

LinkTiming link_of(RankPair ranks, bool between_nodes, double latency, double per_byte) {
  return {ranks, Memory::host, between_nodes, {latency, latency, latency}, {per_byte, per_byte, per_byte}};
}

TEST(Outliers, ALinkIsComparedWithThoseOfItsKind) {
  std::vector links{link_of({0, 1}, false, 1e-7, 1), link_of({2, 3}, false, 9e-7, 1.5), link_of({0, 2}, true, 2e-5, 8),
                    link_of({0, 4}, true, 3e-5, 8), link_of({2, 4}, true, 2e-5, 9)};
  EXPECT_TRUE(slow_links(links).empty());

  links.push_back(link_of({0, 5}, true, 2e-5, 16));
  links.push_back(link_of({4, 5}, true, 2e-4, 8));
  links.push_back({{2, 5}, Memory::host, true, {2e-5, 2e-5, 2e-5}, {30, 8, 40}});  // Slow only at times.
  const std::vector<Outlier> found = slow_links(links);
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(
      outliers_text(found, {{0, 0, 1, 1, 2, 3}, {"a", "b", "c", "d"}}),
      "  slow link   rank 4 on c to rank 5 on d: its latency on host buffers is 10.0 times worse than the others'\n"
      "  slow link   rank 0 on a to rank 5 on d: its bandwidth on host buffers is 2.0 times worse than the others'\n"
      "  slow node   d is in all of these\n");
}

TEST(Outliers, ALinkThatIsSlowOnEveryNodeIsTheNodesDesign) {
  std::vector<LinkTiming> links;
  for (const int first : {0, 3}) {
    for (const RankPair& seats : {RankPair{0, 1}, {0, 2}, {1, 2}}) {
      links.push_back(link_of({first + seats[0], first + seats[1]}, false, 1e-6, seats == RankPair{0, 2} ? 5 : 1));
      links.back().seats = seats;
    }
  }
  EXPECT_TRUE(slow_links(links).empty());
  EXPECT_EQ(slow_links(std::span(links).first(3)).size(), 1) << "one node alone cannot tell";
  links[4].per_byte = links[5].per_byte = {10, 10, 10};
  const std::vector<Outlier> found = slow_links(links);
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(std::pair(found[0].ratio, found[1].ratio), std::pair(2.0, 10.0));
}

}  // namespace
}  // namespace halox::app
