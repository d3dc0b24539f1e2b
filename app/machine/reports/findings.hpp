// What halox bench has measured, as plain data.
#pragma once

#include <map>

#include "app/job/outliers.hpp"
#include "app/model/exchange_shape.hpp"
#include "app/model/problem.hpp"

namespace halox::app {

/// A method and where its buffers are.
struct Transport {
  std::string method;
  Memory buffers = Memory::host;

  /// "p2p on host buffers"
  [[nodiscard]] std::string text() const;
  /// A method or buffer kind that a run file names is the only one.
  [[nodiscard]] bool is_allowed_by(const Options& asked) const;

  friend bool operator==(const Transport&, const Transport&) = default;
};

struct Measurement {
  Transport transport;
  std::string problem{};  ///< Why there is no timing: the transport is not usable, or gave wrong data.
  bool wrong_data = false;
  bool offered = true;
  Timing timing{};        ///< Of the slowest rank.
  double bytes_sent = 0;  ///< By the busiest rank in one exchange.

  [[nodiscard]] bool usable() const { return problem.empty(); }
};

/// Fastest first, and those that are not usable last.
using Ranking = std::vector<Measurement>;

/// The links within nodes or between them, on one kind of buffers.
struct LinkKind {
  bool between_nodes = false;
  Memory buffers = Memory::host;
  std::size_t count = 0;
  Timing latency{};  ///< That of the median link.
  Timing per_byte{};
  double worst_latency = 0;
  double worst_per_byte = 0;
};

std::vector<LinkKind> kinds_of(std::span<const LinkTiming> links);

struct Findings {
  std::optional<Timing> copy_per_byte{};  ///< Read or written, with all ranks at work.
  std::vector<std::pair<ExchangeShape, Ranking>> exchanges{};
  Ranking steps{};
  std::optional<Transport> automatic{};  ///< What `auto` takes for those steps.
  double seconds_per_update = 0;         ///< A rank's own work for one cell in those steps.

  std::map<std::string, std::string> not_offered{};  ///< The reason, by method. Those are in no ranking.

  // On the leader only.
  std::vector<LinkTiming> links{};
  std::vector<LinkKind> link_kinds{};
  bool all_links = false;  ///< Or only those between neighbouring nodes.
  std::vector<Outlier> outliers{};

  [[nodiscard]] double copy_bandwidth() const { return copy_per_byte ? 1 / copy_per_byte->median : 0; }
  [[nodiscard]] std::vector<Measurement> all_measurements() const;
};

/// What one cell's update loads and stores, wherever that is cached.
double bytes_per_update(const Problem& problem);
double glups_of(const Problem& problem, const Measurement& step);
/// What copy bandwidth allows a code that reads and writes each cell once a step.
double one_sweep_glups(const Problem& problem, double copy_bandwidth);

/// Whether the noise covers a gap that no one would call a tie.
bool is_too_noisy(const Ranking& ranking);
/// The first in whole steps, and those that it does not beat by more than the noise; none where that is too large. What
/// `auto` takes comes first, if it is among them.
std::vector<Transport> leaders(const Findings& findings);

}  // namespace halox::app
