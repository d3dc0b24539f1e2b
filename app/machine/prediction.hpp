// The time of a step at any scale, from the figures that halox bench took on a few nodes.
#pragma once

#include "app/machine/reports/bench_report.hpp"

namespace halox::app {

struct Prediction {
  // Seconds in one step.
  double compute = 0;
  double exchange = 0;
  double checks = 0;
  double ideal = 0;  ///< With even blocks, no halo and no check.

  double updates = 0;  ///< In one step, on all ranks.
  int nodes = 1;
  int ranks_per_node = 1;
  std::vector<std::string> leaves_out{};

  [[nodiscard]] double step() const { return compute + exchange + checks; }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json json() const;
};

/// Nodes like those of a report of bench, as many as the ranks need.
class Machine {
 public:
  /// Throws bad input if the report cannot stand for a run with these settings.
  Machine(const std::filesystem::path& report, int ranks, std::optional<int> ranks_per_node, const Settings& settings);

  [[nodiscard]] Resources resources() const;
  /// The problem's blocks are in rank order.
  [[nodiscard]] Prediction predict(const Problem& problem, const Strategy& strategy) const;

 private:
  [[nodiscard]] double exchange_as_measured(const Problem& problem, int depth) const;
  [[nodiscard]] double time_in_the_network(const Problem& problem, int depth, const LinkKind& network) const;
  [[nodiscard]] std::optional<LinkKind> links(bool between_nodes) const;
  [[nodiscard]] std::vector<std::string> what_is_left_out(const Problem& problem, const Strategy& strategy) const;
  [[nodiscard]] int nodes() const { return (ranks_ - 1) / ranks_per_node_ + 1; }

  StoredBench bench_;
  int ranks_;
  int measured_ranks_per_node_;
  int ranks_per_node_;
  bool compact_nodes_;
  Memory buffers_ = Memory::host;
  std::map<double, double> seconds_by_lines_;  ///< Of the exchange alone, by the cache lines that it touches.
};

}  // namespace halox::app
