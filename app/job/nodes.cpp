#include "app/job/nodes.hpp"

#include "app/common/words.hpp"
#include "comm/platform/machine.hpp"

namespace halox::app {

std::vector<std::string> Nodes::hosts() const { return without_repeats(names); }

std::vector<std::vector<int>> Nodes::ranks() const {
  std::vector<std::vector<int>> by_node(names.size());
  for (int rank = 0; rank < std::ssize(of_rank); ++rank) by_node[of_rank[rank]].push_back(rank);
  return by_node;
}

Nodes nodes_of(const Job& job) {
  const std::vector<int> firsts = detail::first_ranks_of_nodes(job.world());
  const std::string mine = firsts[job.rank()] == job.rank() ? detail::host_name() + '\0' : "";
  std::string names;
  for (const std::string& name : job.gather(mine)) names += name;

  Nodes nodes{{}, split(detail::broadcast(job.world(), names, 0), '\0')};
  nodes.names.pop_back();
  int count = 0;
  for (const int first : firsts) {
    nodes.of_rank.push_back(first == std::ssize(nodes.of_rank) ? count++ : nodes.of_rank[first]);
  }
  return nodes;
}

}  // namespace halox::app
