#include "app/machine/bench/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "app/common/words.hpp"
#include "app/io/reports/summary.hpp"

namespace halox::app {
namespace {

std::string ranking_table(const std::string& title, const Ranking& ranking,
                          const std::function<std::string(const Measurement&)>& rate) {
  std::string text = fmt::format("\n{}\n  {:<12}{:<9}{:>10}   {:<22}{}\n", title, "method", "buffers", "median",
                                 "middle half", "rate");
  for (const Measurement& m : ranking) {
    if (!m.usable()) continue;
    text += fmt::format("  {:<12}{:<9}{:>10}   {:<22}{}\n", m.transport.method, name_of(m.transport.buffers),
                        duration_text(m.timing.median),
                        duration_text(m.timing.low) + " to " + duration_text(m.timing.high), rate(m));
  }
  return text;
}

}  // namespace

std::string copy_line(const Problem& problem, double copy_bandwidth) {
  return labelled("copy", fmt::format("{:.3g} GB/s in all, which allows one sweep a step {:.3g} GLUP/s",
                                      copy_bandwidth * 1e-9, one_sweep_glups(problem, copy_bandwidth)));
}

std::string exchange_table(const ExchangeShape& shape, const Ranking& ranking) {
  return ranking_table("The exchange alone: " + shape.text(), ranking, [](const Measurement& m) {
    return fmt::format("{:.3g} GB/s a rank", m.bytes_sent / m.timing.median * 1e-9);
  });
}

std::string step_table(const Problem& problem, int depth, const Findings& findings) {
  const std::string title = headline(problem);
  const double limit = one_sweep_glups(problem, findings.copy_bandwidth());
  const std::string step = problem.solver ? fmt::format("A solve by {} iterations of {}",
                                                        problem.solver->max_iterations, problem.solver->method())
                                          : fmt::format("A whole step at depth {}", depth);
  return ranking_table(fmt::format("{}, of {}", step, title.substr(0, title.size() - 1)), findings.steps,
                       [&](const Measurement& m) {
                         if (problem.solver) return fmt::format("{:.3g} GLUP/s", glups_of(problem, m));
                         return fmt::format("{:.3g} GLUP/s, {:.0f}% of the one-sweep limit", glups_of(problem, m),
                                            100 * glups_of(problem, m) / limit);
                       });
}

std::string link_table(const Findings& findings) {
  if (findings.links.empty()) return "";
  constexpr const char* row = "  {:<15}{:<9}{:>6}   {:<26}{}\n";
  std::string text = fmt::format("\n{}, by plain sends both ways at once\n",
                                 findings.all_links ? "Links" : "Links between neighbouring nodes");
  text += fmt::format(row, "pairs", "buffers", "count", "latency: median, worst", "GB/s each way: median, worst");
  for (const LinkKind& kind : findings.link_kinds) {
    text += fmt::format(row, kind.between_nodes ? "between nodes" : "within nodes", name_of(kind.buffers), kind.count,
                        duration_text(kind.latency.median) + ", " + duration_text(kind.worst_latency),
                        fmt::format("{:.3g}, {:.3g}", 1e-9 / kind.per_byte.median, 1e-9 / kind.worst_per_byte));
  }
  if (const Index wrong = std::ranges::count(findings.links, true, &LinkTiming::wrong_data); wrong > 0) {
    text += fmt::format("  WRONG DATA over {}\n", counted(wrong, "link"));
  }
  return text;
}

std::string omissions(const Findings& findings) {
  std::set<std::string> lines;
  for (const Measurement& m : findings.all_measurements()) {
    if (!m.usable()) lines.insert(fmt::format("  {}: {}\n", m.transport.text(), m.problem));
  }
  std::string text = lines.empty() ? "" : "\nNot usable\n";
  for (const std::string& line : lines) text += line;
  if (!findings.not_offered.empty()) text += "\nNot offered\n";
  for (const auto& [method, reason] : findings.not_offered) text += "  " + reason + "\n";
  return text;
}

std::string advice(const Findings& findings) {
  const std::vector<Transport> tied = leaders(findings);
  const Transport choice = tied.empty() ? findings.automatic.value_or(findings.steps.front().transport) : tied.front();
  const std::string flags =
      fmt::format("--set exchange.method={} --set exchange.buffers={}", choice.method, name_of(choice.buffers));
  if (tied.empty()) {
    return fmt::format(
        "\nToo noisy to rank: the times of a method vary more than the methods differ. Measure again with a core for "
        "each rank, and no other work.\nUntil then, keep what auto takes: {}\n",
        flags);
  }
  if (tied.size() == 1) return fmt::format("\nFastest in whole steps: {}\n", flags);
  const bool buffers_differ =
      std::ranges::any_of(tied, [&](const Transport& other) { return other.buffers != tied.front().buffers; });
  std::vector<std::string> names;
  for (const auto& [method, buffers] : tied) {
    names.push_back(buffers_differ ? fmt::format("{} ({})", method, name_of(buffers)) : method);
  }
  return fmt::format("\nTied within the noise in whole steps: {}\n{}: {}\n", fmt::join(names, ", "),
                     choice == findings.automatic ? "Keep what auto takes" : "To take the first", flags);
}

}  // namespace halox::app
