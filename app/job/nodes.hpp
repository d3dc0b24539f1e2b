// Which ranks share a node, and what the nodes are called.
#pragma once

#include <string>
#include <vector>

#include "app/job/job.hpp"

namespace halox::app {

/// The same on all ranks. Nodes count from 0, in the order of their first ranks.
struct Nodes {
  std::vector<int> of_rank;
  std::vector<std::string> names;  ///< Two nodes may have one: a node is what shares memory.

  [[nodiscard]] const std::string& host_of(int rank) const { return names[of_rank[rank]]; }
  /// Each name once.
  [[nodiscard]] std::vector<std::string> hosts() const;
  /// By node, in ascending order.
  [[nodiscard]] std::vector<std::vector<int>> ranks() const;
};

/// Collective.
Nodes nodes_of(const Job& job);

}  // namespace halox::app
