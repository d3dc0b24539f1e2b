#include "app/bench/bench.hpp"

#include <fmt/format.h>

#include "app/bench/findings.hpp"
#include "app/common/words.hpp"
#include "app/driver/setup.hpp"
#include "app/io/named_files.hpp"
#include "app/io/reports/report.hpp"
#include "app/io/reports/summary.hpp"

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

/// Fastest first. Methods that the machine does not offer go to `findings` instead.
std::vector<Measurement> ranked(std::vector<Measurement> measurements, Findings& findings) {
  for (const Measurement& m : measurements) {
    if (!m.offered) findings.not_offered[m.transport.method] = m.problem;
  }
  std::erase_if(measurements, [&](const Measurement& m) { return findings.not_offered.contains(m.transport.method); });
  std::ranges::stable_sort(measurements, {},
                           [](const Measurement& m) { return std::pair(!m.problem.empty(), m.timing.median); });
  return measurements;
}

/// A method or buffer kind that the run file names is the only one tried.
std::vector<Transport> transports_allowed(const Resources& resources, const Options& asked) {
  std::vector<Transport> transports = all_transports(resources);
  std::erase_if(transports, [&](const Transport& transport) {
    return (asked.method != "auto" && transport.method != asked.method) ||
           (asked.buffers == Buffers::host && transport.buffers == Memory::device) ||
           (asked.buffers == Buffers::device && transport.buffers == Memory::host);
  });
  return transports;
}

Status measure_and_report(const BenchRequest& request, const Job& job, Setup& setup) {
  const Problem& problem = setup.problem;
  const Strategy& strategy = setup.strategy;
  const auto show = [&](const std::string& text) {
    if (job.leads() && !request.quiet) std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  };
  job.warn(job.ranks() == 1
               ? "with one rank nothing goes through MPI; start bench under mpirun or srun to compare methods"
               : "");

  const std::vector<Transport> transports = transports_allowed(setup.resources, setup.model.pins.exchange.options);
  Benchmark benchmark(job, setup.watchdog, setup.resources);
  Findings findings{benchmark.copy_bandwidth()};
  const double limit = one_sweep_glups(problem, findings.copy_bandwidth);
  show("halox bench\n" + labelled("ran on", hardware_text(problem, setup.resources)) +
       labelled("copy", fmt::format("{:.3g} GB/s in all, which allows one sweep a step {:.3g} GLUP/s",
                                    findings.copy_bandwidth * 1e-9, limit)));

  for (const Index edge : request.edges) {
    std::vector<Measurement> measurements;
    for (const Transport& transport : transports) {
      measurements.push_back(benchmark.exchange_alone(strategy, transport, edge));
    }
    findings.exchanges.emplace_back(edge, ranked(measurements, findings));
    show(ranking_table(fmt::format("The exchange alone: {}^3 doubles a rank, periodic, faces one cell wide", edge),
                       findings.exchanges.back().second, [](const Measurement& m) {
                         return fmt::format("{:.3g} GB/s a rank", m.bytes_sent / m.timing.median * 1e-9);
                       }));
  }

  findings.steps = ranked(benchmark.whole_steps(problem, strategy, transports), findings);
  const std::string title = headline(problem);
  show(ranking_table(
      fmt::format("A whole step at depth {}, of {}", strategy.tuning.depth, title.substr(0, title.size() - 1)),
      findings.steps, [&](const Measurement& m) {
        return fmt::format("{:.3g} GLUP/s, {:.0f}% of the one-sweep limit", glups_of(problem, m),
                           100 * glups_of(problem, m) / limit);
      }));
  const auto [left_out, wrong_data] = omissions(findings);
  show(left_out);

  job.on_leader([&] { write_report(request.report, bench_report(problem, setup.resources, strategy, findings)); });
  if (wrong_data) {
    throw Failure(Status::failed, "a method delivered wrong data; do not use it with this MPI, and see `halox doctor`");
  }
  if (findings.steps.empty() || !findings.steps.front().problem.empty()) {
    throw Failure(Status::failed,
                  "no method is usable with these settings; leave exchange.method and exchange.buffers at auto");
  }
  show(verdict(findings.steps));
  return Status::done;
}

}  // namespace

int bench(const BenchRequest& request) {
  const bool built_in = request.file.path.empty();
  const RunFile given{built_in ? default_name : request.file.path, request.file.overrides};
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
    Setup setup(job, settings, gpu);
    job.on_leader([&] { check_outputs({request.file.path, request.report}, read_paths_alone(given, read)); });
    return measure_and_report(request, job, setup);
  });
}

}  // namespace halox::app
