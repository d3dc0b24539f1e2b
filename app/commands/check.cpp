// halox check: the plan of a run, without MPI and without its grid.
#include <fmt/format.h>
#include <unistd.h>

#include "app/commands/commands.hpp"
#include "app/input/numbers.hpp"
#include "app/output/report.hpp"
#include "app/output/summary.hpp"
#include "app/solver/footprint.hpp"
#include "app/storage/snapshot.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

/// Only warnings, since a run ends with status 1 for these, and its directory may be another than here.
void warn_of_what_will_fail(const Settings& settings) {
  const Options& exchange = settings.exchange.options;
  if (exchange.buffers == Buffers::device &&
      (exchange.method == "shared" || settings.parallel.backend == BackendKind::cpu)) {
    print_warning("the run will fail: exchange.buffers is device, which neither the CPU nor the method shared can use");
  }
  if (settings.output.directory.empty()) return;
  std::error_code ignored;
  std::filesystem::path existing = absolute(settings.output.directory, ignored);
  while (existing.has_relative_path() && !exists(existing, ignored)) existing = existing.parent_path();
  if (!is_directory(existing, ignored) || access(existing.c_str(), W_OK) != 0) {
    print_warning("output.directory cannot be written from here, since " + existing.string() +
                  " is no writable folder");
  }
}

/// To six digits, since a limit that is rounded up is none.
double rounded_down(double limit) {
  const auto six_digits = [](double number) { return parse_number(fmt::format("{:.5e}", number)).value_or(number); };
  const double last_digit = std::pow(10.0, std::floor(std::log10(limit)) - 5);
  return six_digits(limit) <= limit ? limit : six_digits(limit) - last_digit;
}

std::string order_text(const Settings& settings) {
  const int of_stencil = settings.equation->order().value_or(0);
  const int allowed = order_of_accuracy(settings).value_or(0);
  if (allowed == of_stencil) return fmt::format("{} in space", allowed);
  return fmt::format(
      "{} in space, not the stencil's {}: dirichlet and neumann boundaries keep that only for a solution "
      "that is odd or even about them",
      allowed, of_stencil);
}

std::string plan_text(const Settings& settings, const Problem& problem, const Strategy& strategy,
                      const Footprint& most) {
  const int axes = problem.mesh.axes;
  std::string text = headline(settings, problem);
  text += labelled("ranks", fmt::format("{} as {}, with blocks of up to {} cells", problem.decomposition.ranks(),
                                        extents_text(problem.process_grid(), axes),
                                        extents_text(problem.decomposition.block(0).extents(), axes)));
  text += labelled("exchange", fmt::format("every {}, up to {} and {} a rank", counted(strategy.tuning.depth, "step"),
                                           counted(most.messages, "message"), bytes_text(most.message_bytes)));
  text += labelled(
      "memory",
      fmt::format(
          "up to {} a rank{}{}", bytes_text(most.host_bytes),
          most.device_bytes > 0 ? ", and " + bytes_text(most.device_bytes) + " on its GPU" : "",
          most.serial_bytes > 0 ? "; " + bytes_text(most.serial_bytes) + " more on rank 0, for validate.serial" : ""));
  if (settings.equation->order()) text += labelled("order", order_text(settings));
  std::string steps = steps_text(problem, problem.steps);
  if (problem.dt_limit) steps += fmt::format("; stable up to {:.6g}", rounded_down(*problem.dt_limit));
  if (problem.material_is_sampled) {
    steps += problem.dt_limit ? ", judging by a sample of the cells" : "; a sample of the cells gives no limit on dt";
  }
  return text + labelled("steps", steps);
}

}  // namespace

int check_command(const Arguments& arguments) {
  const Settings settings = read_settings(arguments.file, read_file, checks_for(arguments.ranks));
  const Problem problem = preview_problem(settings, arguments.ranks);
  check_reference_snapshot(settings, problem);
  check_outputs(arguments, &settings);
  for (const std::string& warning : settings.warnings) print_warning(warning);
  for (const std::string& warning : problem.warnings) print_warning(warning);
  warn_of_what_will_fail(settings);

  const Resources resources{.backend = settings.parallel.backend.value_or(BackendKind::cpu),
                            .threads = settings.parallel.threads.value_or(1),
                            .caches = caches_per_thread(arguments.ranks)};
  const Strategy strategy = model_strategy(settings, problem, resources);
  const Footprint most = largest_footprint(settings, problem, strategy);
  if (!arguments.quiet) fmt::print("{}", plan_text(settings, problem, strategy, most));

  const MemoryLimit limit = memory_limit();
  if (const double total = most.host_bytes * arguments.ranks + most.serial_bytes; total > limit.bytes) {
    print_warning(fmt::format(
        "the run needs about {} of memory in all, and {} is {} here; it needs larger or more nodes than this one",
        bytes_text(total), bytes_text(limit.bytes), limit.source));
  }
  const int axes = problem.mesh.axes;
  const std::optional<int> order = order_of_accuracy(settings);
  write_report(arguments.report, {{"format", report_format},
                                  {"name", settings.name},
                                  {"cells", per_axis(problem.mesh.grid.cells, axes)},
                                  {"steps", problem.steps},
                                  {"time", problem.time_at(problem.steps)},
                                  {"dt", problem.dt ? Json(*problem.dt) : Json()},
                                  {"dt_limit", problem.dt_limit ? Json(*problem.dt_limit) : Json()},
                                  {"order", order ? Json(*order) : Json()},
                                  {"ranks", arguments.ranks},
                                  {"process_grid", per_axis(problem.process_grid(), axes)},
                                  {"depth", strategy.tuning.depth},
                                  {"per_rank",
                                   {{"messages", most.messages},
                                    {"message_bytes", most.message_bytes},
                                    {"host_bytes", most.host_bytes + most.serial_bytes},
                                    {"device_bytes", most.device_bytes}}},
                                  {"run_file", json_of(settings.document)}});
  return static_cast<int>(Status::done);
}

}  // namespace halox::app
