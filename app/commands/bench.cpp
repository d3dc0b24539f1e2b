// halox bench: ranks every usable method and buffer kind, for the exchange alone and inside whole steps.
#include <fmt/format.h>

#include <set>

#include "app/bench/measure.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/setup.hpp"
#include "app/output/report.hpp"
#include "app/output/summary.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

constexpr const char* default_name = "bench";

/// It suits any number of axes, and leaves out a key where a flag gives the one that excludes it.
std::string default_run_file(const std::vector<std::string>& overrides) {
  const auto sets = [&](const std::string& key) {
    return std::ranges::any_of(overrides, [&](const std::string& flag) { return flag.starts_with(key + "="); });
  };
  return fmt::format(
      "{{grid: {{{}}}, equation: {{type: heat}}, fields: {{u: {{initial: 1 + noise(1)}}}}, time: {{{}}}}}",
      sets("grid.cells") ? "" : "cells_per_rank: [128, 128, 128]", sets("time.end") ? "" : "steps: 1000");
}

struct Findings {
  double copy_bandwidth = 0;
  std::vector<std::pair<Index, std::vector<Measurement>>> exchanges{};  ///< By the edge of a block.
  std::vector<Measurement> steps{};
};

std::vector<Measurement> ranked(std::vector<Measurement> measurements) {
  std::ranges::stable_sort(measurements, {},
                           [](const Measurement& m) { return std::pair(!m.problem.empty(), m.timing.median); });
  return measurements;
}

double glups_of(const Run& run, const Measurement& step) {
  return static_cast<double>(run.problem.mesh.grid.box().volume()) * static_cast<double>(run.settings.fields.size()) /
         step.timing.median * 1e-9;
}

/// What copy bandwidth allows a code that reads and writes each cell once a step.
double one_sweep_glups(const Run& run, double copy_bandwidth) {
  return copy_bandwidth / (2 * static_cast<double>(run.settings.grid.cell_bytes())) * 1e-9;
}

std::string table(const std::string& title, const std::vector<Measurement>& measurements,
                  const std::function<std::string(const Measurement&)>& rate) {
  std::string text = fmt::format("\n{}\n  {:<12}{:<9}{:>10}   {:<22}{}\n", title, "method", "buffers", "median",
                                 "middle half", "rate");
  for (const Measurement& m : measurements) {
    if (!m.problem.empty()) continue;
    text += fmt::format("  {:<12}{:<9}{:>10}   {:<22}{}\n", m.way.method, name_of(m.way.buffers),
                        duration_text(m.timing.median),
                        duration_text(m.timing.low) + " to " + duration_text(m.timing.high), rate(m));
  }
  return text;
}

Json json_of(const Measurement& m) {
  Json json{{"method", m.way.method}, {"buffers", name_of(m.way.buffers)}, {"usable", m.problem.empty()}};
  if (!m.problem.empty()) json["reason"] = m.problem;
  if (m.problem.empty()) {
    json.update({{"seconds", m.timing.median}, {"quartiles", {m.timing.low, m.timing.high}}, {"bytes", m.bytes_sent}});
  }
  return json;
}

Json report_of(const Run& run, const Strategy& strategy, const Findings& findings) {
  const double limit = one_sweep_glups(run, findings.copy_bandwidth);
  Json report = report_heading(run);
  report.update({{"depth", strategy.tuning.depth},
                 {"overlap", strategy.overlap},
                 {"copy_bytes_per_second", findings.copy_bandwidth},
                 {"one_sweep_glups", limit},
                 {"exchange_alone", Json::array()}});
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
      entry.update({{"glups", glups_of(run, m)}, {"share_of_one_sweep_limit", glups_of(run, m) / limit}});
    }
    report["whole_steps"].push_back(entry);
  }
  report["versions"] = versions();
  return report;
}

/// The ways that were left out, each once; and whether any gave wrong data.
std::pair<std::string, bool> omissions(const Findings& findings) {
  std::vector<Measurement> all = findings.steps;
  for (const auto& sized : findings.exchanges) all.insert(all.end(), sized.second.begin(), sized.second.end());
  std::set<std::string> lines;
  for (const Measurement& m : all) {
    if (!m.problem.empty()) {
      lines.insert(fmt::format("  {} on {} buffers: {}\n", m.way.method, name_of(m.way.buffers), m.problem));
    }
  }
  std::string text = lines.empty() ? "" : "\nNot usable\n";
  for (const std::string& line : lines) text += line;
  return {text, std::ranges::any_of(all, &Measurement::wrong_data)};
}

Status bench(const Arguments& arguments, const Run& run, const Strategy& strategy) {
  const Job& job = run.job;
  const auto show = [&](const std::string& text) {
    if (job.leads() && !arguments.quiet) std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  };
  job.warn(job.ranks() == 1
               ? "with one rank nothing goes through MPI; start bench under mpirun or srun to compare methods"
               : "");

  // A method or buffer kind that the run file names is the only one tried.
  std::vector<Way> ways = all_ways(run.resources);
  const Options& asked = run.settings.exchange.options;
  std::erase_if(ways, [&](const Way& way) {
    return (asked.method != "auto" && way.method != asked.method) ||
           (asked.buffers == Buffers::host && way.buffers == Memory::device) ||
           (asked.buffers == Buffers::device && way.buffers == Memory::host);
  });

  Findings findings{measure_copy_bandwidth(run)};
  const double limit = one_sweep_glups(run, findings.copy_bandwidth);
  show("halox bench\n" + labelled("ran on", hardware_text(run)) +
       labelled("copy", fmt::format("{:.3g} GB/s in all, which allows one sweep a step {:.3g} GLUP/s",
                                    findings.copy_bandwidth * 1e-9, limit)));

  for (const Index edge : arguments.edges) {
    std::vector<Measurement> measurements;
    for (const Way& way : ways) measurements.push_back(measure_exchange(run, strategy, way, edge));
    findings.exchanges.emplace_back(edge, ranked(measurements));
    show(table(fmt::format("The exchange alone: {}^3 doubles a rank, periodic, faces one cell wide", edge),
               findings.exchanges.back().second, [](const Measurement& m) {
                 return fmt::format("{:.3g} GB/s a rank", m.bytes_sent / m.timing.median * 1e-9);
               }));
  }

  findings.steps = ranked(measure_steps(run, strategy, ways));
  const std::string problem = headline(run.settings, run.problem);
  show(table(
      fmt::format("A whole step at depth {}, of {}", strategy.tuning.depth, problem.substr(0, problem.size() - 1)),
      findings.steps, [&](const Measurement& m) {
        return fmt::format("{:.3g} GLUP/s, {:.0f}% of the one-sweep limit", glups_of(run, m),
                           100 * glups_of(run, m) / limit);
      }));
  const auto [left_out, wrong_data] = omissions(findings);
  show(left_out);

  job.on_leader([&] { write_report(arguments.report, report_of(run, strategy, findings)); });
  if (wrong_data) {
    throw Failure(Status::failed, "a method delivered wrong data; do not use it with this MPI, and see `halox doctor`");
  }
  if (findings.steps.empty() || !findings.steps.front().problem.empty()) {
    throw Failure(Status::failed,
                  "no method is usable with these settings; leave exchange.method and exchange.buffers at auto");
  }
  const Way& best = findings.steps.front().way;
  show(fmt::format("\nFastest in whole steps: --set exchange.method={} --set exchange.buffers={}\n", best.method,
                   name_of(best.buffers)));
  return Status::done;
}

}  // namespace

int bench_command(const Arguments& arguments) {
  const bool built_in = arguments.file.path.empty();
  const RunFile given{built_in ? default_name : arguments.file.path, arguments.file.overrides};
  // Nothing is validated or written, so the file's reference need not fit.
  RunFile file = given;
  file.overrides.insert(file.overrides.begin(), {"validate=null", "output=null"});
  std::optional<std::string> text;  // Kept, since a pipe can be read only once.
  const FileReader read = [&](const std::filesystem::path& path) {
    if (path != file.path) return read_file(path);
    if (!text) text = built_in ? default_run_file(file.overrides) : read_file(path);
    return *text;
  };
  constexpr auto scope = detail::TrialScope::every_method;
  return with_settings(file, read, scope, [&](const Job& job, const Settings& settings, const Prepared& gpu) {
    const Setup setup(job, settings, gpu);
    job.on_leader([&] {
      const Settings paths = read_paths_alone(given, read);
      check_outputs(arguments, &paths);
    });
    return bench(arguments, setup.run(), setup.strategy());
  });
}

}  // namespace halox::app
