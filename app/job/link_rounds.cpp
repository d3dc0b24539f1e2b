#include "app/job/link_rounds.hpp"

#include <set>

#include "app/common/mesh.hpp"

namespace halox::app {
namespace {

Index rounds_in_round_robin(Index players) { return players < 2 ? 0 : players - 1 + players % 2; }

/// Two players meet in the round that is their sum. Whoever would meet himself meets the last, if there is one left.
std::optional<Index> opponent(Index player, Index players, Index round) {
  const Index rounds = rounds_in_round_robin(players);
  if (round >= rounds) return std::nullopt;
  if (player == rounds) return round * (rounds + 1) / 2 % rounds;
  const Index other = kernels::wrap(round - player, rounds);
  if (other != player) return other;
  return rounds < players ? std::optional(rounds) : std::nullopt;
}

}  // namespace

Partners partners_for_all_links(const Nodes& nodes, int rank) {
  const std::vector<std::vector<int>> ranks_on = nodes.ranks();
  const std::vector<int>& here = ranks_on[nodes.of_rank[rank]];
  const Index seat = std::ranges::find(here, rank) - here.begin();
  const Index most_ranks = std::ssize(std::ranges::max(ranks_on, {}, &std::vector<int>::size));

  Partners partners;
  for (Index round = 0; round < rounds_in_round_robin(most_ranks); ++round) {
    const std::optional<Index> other = opponent(seat, std::ssize(here), round);
    partners.push_back(other ? here[*other] : no_partner);
  }
  const Index all_rounds = rounds_in_round_robin(std::ssize(ranks_on));
  if (all_rounds == 0) return partners;
  const Index most_rounds = rounds_in_round_robin(most_nodes_paired_fully);
  const Index rounds = std::min(all_rounds, most_rounds);
  // A few nodes meet again, so that the other ranks' GPUs and network cards are tried too.
  for (Index turn = 0; turn < std::clamp(most_ranks, rounds, most_rounds); ++turn) {
    const auto stands_for = [&](const std::vector<int>& ranks) { return ranks[turn % std::ssize(ranks)]; };
    const std::optional<Index> other =
        opponent(nodes.of_rank[rank], std::ssize(ranks_on), turn % rounds * all_rounds / rounds);
    const bool is_new = other && turn < std::max({rounds, std::ssize(here), std::ssize(ranks_on[*other])});
    partners.push_back(is_new && stands_for(here) == rank ? stands_for(ranks_on[*other]) : no_partner);
  }
  return partners;
}

std::vector<RankPair> pairs_between_neighbors(const Nodes& nodes, const Decomposition& decomposition) {
  const Mesh mesh{3, decomposition.grid()};
  std::set<std::pair<int, int>> paired_nodes;
  std::vector<RankPair> pairs;
  for (int rank = 0; nodes.names.size() > 1 && rank < decomposition.ranks(); ++rank) {
    const Box block = decomposition.block(rank);
    for (int axis = 0; axis < 3; ++axis) {
      Index3 beyond = block.lo;
      beyond[axis] = block.hi[axis];
      for (const int other : decomposition.owners(Box::around(mesh.wrapped(beyond)))) {
        const auto [one, another] = std::minmax(nodes.of_rank[rank], nodes.of_rank[other]);
        if (one != another && paired_nodes.emplace(one, another).second) pairs.push_back({rank, other});
      }
    }
  }
  return pairs;
}

Partners partners_for(const std::vector<RankPair>& pairs, std::size_t most_in_a_round, const Nodes& nodes, int rank) {
  struct Round {
    std::set<int> busy_ranks;
    std::set<int> busy_nodes;
    std::size_t pairs = 0;
  };
  std::vector<Round> rounds;
  Partners partners;
  for (const RankPair& pair : pairs) {
    const auto [a, b] = pair;
    const std::array ends{nodes.of_rank[a], nodes.of_rank[b]};
    const bool leaves_node = ends[0] != ends[1];
    const auto has_room = [&](const Round& round) {
      const auto is_free = [](const std::set<int>& busy, const RankPair& two) {
        return !busy.contains(two[0]) && !busy.contains(two[1]);
      };
      return round.pairs < most_in_a_round && is_free(round.busy_ranks, pair) &&
             (!leaves_node || is_free(round.busy_nodes, ends));
    };
    const std::size_t first = std::ranges::find_if(rounds, has_room) - rounds.begin();
    rounds.resize(std::max(rounds.size(), first + 1));
    partners.resize(rounds.size(), no_partner);
    rounds[first].busy_ranks.insert({a, b});
    if (leaves_node) rounds[first].busy_nodes.insert(ends.begin(), ends.end());
    ++rounds[first].pairs;
    if (rank == a || rank == b) partners[first] = a + b - rank;
  }
  return partners;
}

}  // namespace halox::app
