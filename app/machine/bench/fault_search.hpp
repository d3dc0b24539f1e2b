// Finds the ranks on which a transport fails, by trying it on each rank alone, and then on pairs of ranks.
#pragma once

#include "app/driver/setup.hpp"
#include "app/machine/reports/findings.hpp"

namespace halox::app {

struct LocatedFault {
  std::vector<int> ranks{};  ///< Empty if no rank or pair shows it.
  std::string reason{};      ///< As the first of those found it.
};

/// All calls are collective.
class FaultSearch {
 public:
  FaultSearch(const Job& job, Setup& setup) : job_(job), setup_(setup) {}

  /// A checked exchange around a ring of all ranks. Empty if it works.
  std::string why_it_fails(const Transport& transport) { return why_it_fails(job_, transport); }

  /// What ranks find by themselves: the library's answer, the trial, and what they cannot set up.
  LocatedFault on_single_ranks(const Transport& transport);
  /// What the ranks of each node find among themselves.
  LocatedFault on_single_nodes(const Transport& transport);
  /// What single ranks find, if it sets some ranks apart, or else what pairs of them find.
  LocatedFault locate(const Transport& transport);

 private:
  std::string why_it_fails(const Job& group, const Transport& transport);
  /// The ranks that give one number form a group. Those that give MPI_UNDEFINED wait.
  std::string in_groups(int number, const Transport& transport);
  /// The ranks that have a reason.
  [[nodiscard]] LocatedFault gathered(const std::string& reason) const;
  LocatedFault in_pairs(const Transport& transport);

  const Job& job_;
  Setup& setup_;
};

}  // namespace halox::app
