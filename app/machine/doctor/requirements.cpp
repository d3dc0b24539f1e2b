#include "app/machine/doctor/requirements.hpp"

#include <fmt/format.h>

#include "app/common/requirements.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

/// A check's job fails as a whole, so a rank is blamed only if it reports the fault, or if all ranks share a host.
FailedCheck with_ranks_at_fault(FailedCheck failure, Memory memory, const std::vector<RankDescription>& ranks) {
  const auto blame = [&](const auto& is_at_fault) {
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
      if (!is_at_fault(ranks[rank])) continue;
      failure.ranks.push_back(rank);
      failure.hosts.push_back(ranks[rank].host);
    }
  };
  blame([&](const RankDescription& rank) {
    return memory == Memory::device && (rank.visible_gpus == 0 || rank.claim.starts_with("no "));
  });
  const auto is_on_the_first_host = [&](const RankDescription& rank) { return rank.host == ranks.front().host; };
  if (failure.ranks.empty() && std::ranges::all_of(ranks, is_on_the_first_host)) blame(is_on_the_first_host);
  failure.hosts = without_repeats(failure.hosts);
  return failure;
}

}  // namespace

Requirements::Requirements(const std::vector<std::string>& words, const std::vector<Row>& rows) {
  std::vector<std::string> names;
  for (const Row& row : rows) names.push_back(row.name);
  for (const auto& [check, memory] : requirements_in(words, names)) {
    required_.emplace_back(&*std::ranges::find(rows, check, &Row::name), memory);
  }
}

Json Requirements::json() const {
  Json list = Json::array();
  for (const auto& [row, memory] : required_) {
    list.push_back({{"check", row->name}, {"memory", name_of(memory)}, {"result", name_of(row->on(memory).finding)}});
  }
  return list;
}

void Requirements::judge(const std::vector<RankDescription>& ranks, Verdict& verdict) const {
  for (const auto& [row, memory] : required_) {
    const Cell& cell = row->on(memory);
    if (cell.finding == Finding::works) continue;
    std::string why = cell.advice.empty() ? cell.detail : "to fix: " + cell.advice;
    const bool takes_it = memory == Memory::host ? row->takes_host_memory : row->takes_device_memory;
    if (!takes_it) {
      why = "it never takes that memory";
    } else if (why.empty() && cell.finding == Finding::not_applicable) {
      why = "not every rank has a GPU";
    }
    const FailedCheck failure{
        "require", fmt::format("what is required does not work: {}: {}{}{}", Requirement{row->name, memory}.text(),
                               name_of(cell.finding), why.empty() ? "" : "; ", why)};
    verdict.add(takes_it ? with_ranks_at_fault(failure, memory, ranks) : failure);
  }
}

}  // namespace halox::app
