// Which pairs of ranks are measured at the same time. No rank is in two pairs of a round, and no node in two pairs
// that leave it, so the pairs do not slow each other and the rounds are few.
#pragma once

#include <array>

#include "app/job/nodes.hpp"
#include "halox/decomposition.hpp"

namespace halox::app {

using RankPair = std::array<int, 2>;

/// One rank's partner in each round. All ranks have equally many rounds.
using Partners = std::vector<int>;
constexpr int no_partner = -1;

constexpr int most_nodes_paired_fully = 64;

/// All pairs of ranks in a node, and then all pairs of nodes, or a sample. A node's ranks take turns to stand for it.
Partners partners_for_all_links(const Nodes& nodes, int rank);

/// One pair of ranks for each pair of nodes whose blocks share a face.
std::vector<RankPair> pairs_between_neighbors(const Nodes& nodes, const Decomposition& decomposition);

/// Deals `pairs` into rounds of up to `most_in_a_round`.
Partners partners_for(const std::vector<RankPair>& pairs, std::size_t most_in_a_round, const Nodes& nodes, int rank);

}  // namespace halox::app
