#include "app/bench/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "app/common/words.hpp"

namespace halox::app {
namespace {

Json json_of(const Measurement& m) {
  Json json{{"method", m.transport.method}, {"buffers", name_of(m.transport.buffers)}, {"usable", m.problem.empty()}};
  if (!m.problem.empty()) json["reason"] = m.problem;
  if (m.problem.empty()) {
    json.update({{"seconds", m.timing.median}, {"quartiles", {m.timing.low, m.timing.high}}, {"bytes", m.bytes_sent}});
  }
  return json;
}

}  // namespace

double glups_of(const Problem& problem, const Measurement& step) {
  return problem.cell_count() * static_cast<double>(problem.fields.size()) / step.timing.median * 1e-9;
}

double one_sweep_glups(const Problem& problem, double copy_bandwidth) {
  return copy_bandwidth / (2 * static_cast<double>(problem.cell_bytes())) * 1e-9;
}

std::vector<Transport> leaders(const std::vector<Measurement>& ranked) {
  constexpr double drift = 0.05;  // Transports are timed one after another, which their quartiles do not show.
  std::vector<Transport> tied;
  for (const Measurement& m : ranked) {
    const Timing& best = ranked.front().timing;
    const double noise = std::max(best.high - best.low + m.timing.high - m.timing.low, drift * best.median);
    if (m.problem.empty() && m.timing.median - best.median <= noise) tied.push_back(m.transport);
  }
  return tied;
}

std::string verdict(const std::vector<Measurement>& ranked_steps) {
  const std::vector<Transport> tied = leaders(ranked_steps);
  const std::string flags = fmt::format("--set exchange.method={} --set exchange.buffers={}", tied.front().method,
                                        name_of(tied.front().buffers));
  if (tied.size() == 1) return fmt::format("\nFastest in whole steps: {}\n", flags);
  const bool buffers_differ =
      std::ranges::any_of(tied, [&](const Transport& other) { return other.buffers != tied.front().buffers; });
  std::vector<std::string> names;
  for (const auto& [method, buffers] : tied) {
    names.push_back(buffers_differ ? fmt::format("{} ({})", method, name_of(buffers)) : method);
  }
  return fmt::format("\nTied within the noise in whole steps: {}\nTo take the first: {}\n", fmt::join(names, ", "),
                     flags);
}

std::string ranking_table(const std::string& title, const std::vector<Measurement>& measurements,
                          const std::function<std::string(const Measurement&)>& rate) {
  std::string text = fmt::format("\n{}\n  {:<12}{:<9}{:>10}   {:<22}{}\n", title, "method", "buffers", "median",
                                 "middle half", "rate");
  for (const Measurement& m : measurements) {
    if (!m.problem.empty()) continue;
    text += fmt::format("  {:<12}{:<9}{:>10}   {:<22}{}\n", m.transport.method, name_of(m.transport.buffers),
                        duration_text(m.timing.median),
                        duration_text(m.timing.low) + " to " + duration_text(m.timing.high), rate(m));
  }
  return text;
}

Json bench_report(const Problem& problem, const Resources& resources, const Strategy& strategy,
                  const Findings& findings) {
  const double limit = one_sweep_glups(problem, findings.copy_bandwidth);
  Json report = report_heading(problem, resources);
  report.update({{"depth", strategy.tuning.depth},
                 {"overlap", strategy.overlap},
                 {"copy_bytes_per_second", findings.copy_bandwidth},
                 {"one_sweep_glups", limit},
                 {"exchange_alone", Json::array()},
                 {"whole_steps", Json::array()}});
  for (const auto& [edge, measurements] : findings.exchanges) {
    for (const Measurement& m : measurements) {
      Json entry{{"edge", edge}};
      entry.update(json_of(m));
      if (m.problem.empty()) entry["bytes_per_second"] = m.bytes_sent / m.timing.median;
      report["exchange_alone"].push_back(entry);
    }
  }
  for (const Measurement& m : findings.steps) {
    Json entry = json_of(m);
    if (m.problem.empty()) {
      entry.update({{"glups", glups_of(problem, m)}, {"share_of_one_sweep_limit", glups_of(problem, m) / limit}});
    }
    report["whole_steps"].push_back(entry);
  }
  report["fastest"] = Json::array();
  for (const auto& [method, buffers] : leaders(findings.steps)) {
    report["fastest"].push_back({{"method", method}, {"buffers", name_of(buffers)}});
  }
  report["not_offered"] = findings.not_offered;
  report["versions"] = versions();
  return report;
}

std::pair<std::string, bool> omissions(const Findings& findings) {
  std::vector<Measurement> all = findings.steps;
  for (const auto& sized : findings.exchanges) all.insert(all.end(), sized.second.begin(), sized.second.end());
  std::set<std::string> lines;
  for (const Measurement& m : all) {
    if (!m.problem.empty()) {
      lines.insert(
          fmt::format("  {} on {} buffers: {}\n", m.transport.method, name_of(m.transport.buffers), m.problem));
    }
  }
  std::string text = lines.empty() ? "" : "\nNot usable\n";
  for (const std::string& line : lines) text += line;
  if (!findings.not_offered.empty()) text += "\nNot offered\n";
  for (const auto& [method, reason] : findings.not_offered) text += "  " + reason + "\n";
  return {text, std::ranges::any_of(all, &Measurement::wrong_data)};
}

}  // namespace halox::app
