// What halox bench has measured, as tables and as a report.
#pragma once

#include <map>

#include "app/bench/measure.hpp"
#include "app/io/reports/report.hpp"

namespace halox::app {

struct Findings {
  double copy_bandwidth = 0;
  std::vector<std::pair<Index, std::vector<Measurement>>> exchanges{};  ///< By the edge of a block.
  std::vector<Measurement> steps{};
  std::map<std::string, std::string> not_offered{};  ///< The reason, by method. Those are in no table.
};

double glups_of(const Problem& problem, const Measurement& step);
/// What copy bandwidth allows a code that reads and writes each cell once a step.
double one_sweep_glups(const Problem& problem, double copy_bandwidth);

/// The first of these ranked measurements, and those that it does not beat by more than the noise.
std::vector<Transport> leaders(const std::vector<Measurement>& ranked);
/// Names the fastest in whole steps, or the tie. One must be usable.
std::string verdict(const std::vector<Measurement>& ranked_steps);

std::string ranking_table(const std::string& title, const std::vector<Measurement>& measurements,
                          const std::function<std::string(const Measurement&)>& rate);
/// The transports that were left out, each once; and whether any gave wrong data.
std::pair<std::string, bool> omissions(const Findings& findings);

Json bench_report(const Problem& problem, const Resources& resources, const Strategy& strategy,
                  const Findings& findings);

}  // namespace halox::app
