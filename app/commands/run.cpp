// halox run
#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/commands/setup.hpp"
#include "app/job/stop_signal.hpp"
#include "app/output/convergence.hpp"
#include "app/output/reference_writer.hpp"
#include "app/output/report.hpp"
#include "app/output/summary.hpp"
#include "app/output/whole_file.hpp"
#include "app/solver/simulate.hpp"

namespace halox::app {
namespace {

constexpr std::size_t failures_shown = 10;

/// Empty for a run that did all that was asked of it.
std::string shortfall(const Settings& settings, const Results& results) {
  std::string text = why_not_converged(settings, results);
  if (!results.validation || results.validation->failed.empty()) return text;
  const std::vector<std::string>& failures = results.validation->failed;
  text += text.empty() ? "validation failed:" : "\nand validation failed:";
  for (std::size_t n = 0; n < std::min(failures.size(), failures_shown); ++n) text += "\n  " + failures[n];
  if (failures.size() > failures_shown) text += fmt::format("\n  and {} more", failures.size() - failures_shown);
  return text;
}

/// The report may be meant for an output directory that this run has yet to make.
void make_folder_of_outputs(const Arguments& arguments, const std::filesystem::path& directory) {
  for (const std::filesystem::path& path : {arguments.report, arguments.reference_to_write}) {
    std::error_code found_by_the_check;
    if (is_same_file(path, directory / path.filename())) create_directories(directory, found_by_the_check);
  }
}

Status end_after_signal(const Run& run, Index step) {
  const std::string stopped = fmt::format("stopped by a signal at step {} of {}", step, run.problem.steps);
  if (run.settings.output.directory.empty()) {
    throw Failure(Status::failed, stopped + ", with no checkpoint; set output.directory to get one");
  }
  if (run.job.leads()) fmt::print(stderr, "halox: {}; resume with --restart\n", stopped);
  return Status::stopped;
}

}  // namespace

int run_command(const Arguments& arguments) {
  const kernels::Stopwatch since_start;
  catch_stop_signals();
  const FileReader read = [&](const std::filesystem::path& path) -> std::optional<std::string> {
    if (path != arguments.file.path && is_same_file(path, arguments.reference_to_write)) return std::nullopt;
    return read_file(path);
  };
  constexpr auto scope = detail::TrialScope::automatic_methods;
  return with_settings(arguments.file, read, scope, [&](const Job& job, const Settings& as_read, const Prepared& gpu) {
    catch_stop_signals();
    const Settings settings = arguments.restart ? with_stored_run(job, as_read) : as_read;
    job.on_leader([&] {
      make_folder_of_outputs(arguments, settings.output.directory);
      check_outputs(arguments, &settings);
    });
    const Setup setup(job, settings, gpu);
    const Run& run = setup.run();
    if (!run.problem.earlier.empty() && !arguments.reference_to_write.empty()) {
      throw bad_input("no run file can repeat a run whose dt has changed on the way; drop --write-reference");
    }

    const OutputFlags flags{arguments.restart, arguments.overwrite, files_named(arguments)};
    const Results results = simulate(run, setup.strategy(), flags, !arguments.quiet, since_start);

    const bool interrupted = results.course.interrupted;
    const std::string failure = interrupted ? "" : shortfall(settings, results);
    const bool is_explained = interrupted || !why_not_converged(settings, results).empty();
    job.warn(is_explained ? "" : doubt_about_solution(settings, results));
    job.on_leader([&] {
      if (!arguments.quiet) fmt::print("{}", summary_of(run, results));
      std::fflush(stdout);
      if (!arguments.report.empty()) write_report(arguments.report, report_of(run, results));
      if (arguments.reference_to_write.empty() || interrupted) return;
      if (failure.empty()) {
        write_whole_file(arguments.reference_to_write, reference_of(run, results));
      } else {
        print_warning("no reference is written for a run that failed its checks");
      }
    });
    if (!failure.empty()) throw Failure(Status::not_validated, failure);
    return interrupted ? end_after_signal(run, results.course.step) : Status::done;
  });
}

}  // namespace halox::app
