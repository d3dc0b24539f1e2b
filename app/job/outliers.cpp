#include "app/job/outliers.hpp"

#include <map>

namespace halox::app {
namespace {

constexpr double work_ratio = 1.5;
constexpr double least_lost_seconds = 0.05;  // A few time slices, which any rank may lose.
constexpr double bandwidth_ratio = 1.8;      // A link that has lost half its lanes must pass it.
constexpr double latency_ratio = 3;          // Paths differ in their number of switches.
constexpr double least_added_latency = 5e-6;

/// As a value from the slower half sees it. Of two middle ones it is the faster, so that half may be slow.
double median_of_others(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() < 2 ? 0 : (times.size() - 2) / 2];
}

std::map<RankPair, double> usual_by_seats(const std::vector<LinkTiming>& alike, Timing LinkTiming::* figure) {
  std::vector<double> all;
  std::map<RankPair, std::vector<double>> by_seats;
  for (const LinkTiming& link : alike) {
    all.push_back((link.*figure).median);
    by_seats[link.seats].push_back(all.back());
  }
  const double of_all = median_of_others(all);
  std::map<RankPair, double> usual;
  for (const auto& [seats, times] : by_seats) {
    usual[seats] = times.size() < 2 ? of_all : std::max(of_all, median_of_others(times));
  }
  return usual;
}

}  // namespace

std::string_view name_of(Outlier::Figure figure) {
  constexpr std::array<std::string_view, 3> names{"work", "bandwidth", "latency"};
  return names[static_cast<std::size_t>(figure)];
}

std::vector<Outlier> slow_ranks(std::span<const OwnWork> work) {
  std::vector<double> times;
  for (const OwnWork& rank : work) times.push_back(rank.updates > 0 ? rank.seconds / rank.updates : 0);
  const double usual = times.empty() ? 0 : median_of_others(times);
  std::vector<Outlier> outliers;
  for (int rank = 0; usual > 0 && rank < std::ssize(work); ++rank) {
    const double ratio = times[rank] / usual;
    const double allowed = work_ratio * (work[rank].shares_a_core ? 2 : 1);  // Another may have a core to itself.
    if (ratio > allowed && work[rank].seconds - usual * work[rank].updates > least_lost_seconds) {
      outliers.push_back({Outlier::Figure::work, {rank}, ratio});
    }
  }
  return outliers;
}

std::vector<std::vector<LinkTiming>> grouped_by_kind(std::span<const LinkTiming> links) {
  std::map<std::pair<bool, Memory>, std::vector<LinkTiming>> by_kind;
  for (const LinkTiming& link : links) by_kind[{link.between_nodes, link.buffers}].push_back(link);
  std::vector<std::vector<LinkTiming>> groups;
  for (auto& [kind, alike] : by_kind) groups.push_back(std::move(alike));
  return groups;
}

std::vector<Outlier> slow_links(std::span<const LinkTiming> links) {
  std::vector<Outlier> outliers;
  for (const std::vector<LinkTiming>& alike : grouped_by_kind(links)) {
    const std::map<RankPair, double> usual_per_byte = usual_by_seats(alike, &LinkTiming::per_byte);
    const std::map<RankPair, double> usual_latency = usual_by_seats(alike, &LinkTiming::latency);
    for (const LinkTiming& link : alike) {
      const double per_byte = usual_per_byte.at(link.seats);
      const double latency = usual_latency.at(link.seats);
      const std::vector<int> ends(link.ranks.begin(), link.ranks.end());
      // Three quarters of its samples must be that slow.
      if (link.per_byte.low > bandwidth_ratio * per_byte) {
        outliers.push_back({Outlier::Figure::bandwidth, ends, link.per_byte.median / per_byte, link.buffers});
      } else if (link.latency.low > std::max(latency_ratio * latency, latency + least_added_latency)) {
        outliers.push_back({Outlier::Figure::latency, ends, link.latency.median / latency, link.buffers});
      }
    }
  }
  return outliers;
}

}  // namespace halox::app
