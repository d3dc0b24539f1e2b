// halox run
#include <fmt/format.h>

#include "app/commands/commands.hpp"
#include "app/commands/session.hpp"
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
  std::string text;
  if (settings.time.tolerance && !results.course.converged) {
    text = fmt::format("time.tolerance {} was not reached in {} steps: the change is still {:.3g}; allow more steps",
                       *settings.time.tolerance, results.course.step, std::ranges::max(results.course.changes));
  }
  if (!results.validation || results.validation->failed.empty()) return text;
  const std::vector<std::string>& failures = results.validation->failed;
  text += text.empty() ? "validation failed:" : "\nand validation failed:";
  for (std::size_t n = 0; n < std::min(failures.size(), failures_shown); ++n) text += "\n  " + failures[n];
  if (failures.size() > failures_shown) text += fmt::format("\n  and {} more", failures.size() - failures_shown);
  return text;
}

}  // namespace

void check_outputs(const Arguments& arguments) {
  std::error_code ignored;
  for (const std::filesystem::path& path : {arguments.report, arguments.file.reference_to_write}) {
    if (path.empty()) continue;
    if (std::filesystem::equivalent(path, arguments.file.path, ignored)) {
      throw bad_input(path.string() + " is the run file, which would be lost; write to another file");
    }
    check_writable(path);
  }
}

int run_command(const Arguments& arguments) {
  const kernels::Stopwatch since_start;
  return with_settings(arguments.file, read_file, [&](const Job& job, const Settings& settings, const Prepared& gpu) {
    const Session session(job, settings, gpu);
    const Run& run = session.run();
    job.together([&] {
      if (job.leads()) check_outputs(arguments);
    });

    const Results results = simulate(run, session.strategy(), !arguments.quiet, since_start);

    const std::string failure = shortfall(settings, results);
    job.together([&] {
      if (!job.leads()) return;
      if (!arguments.quiet) fmt::print("{}", summary_of(run, results));
      std::fflush(stdout);
      if (!arguments.report.empty()) write_report(arguments.report, report_of(run, results));
      if (arguments.file.reference_to_write.empty()) return;
      if (failure.empty()) {
        write_whole_file(arguments.file.reference_to_write, reference_of(run, results));
      } else {
        print_warning("no reference is written for a run that failed its checks");
      }
    });
    if (!failure.empty()) throw Failure(Status::not_validated, failure);
    return Status::done;
  });
}

}  // namespace halox::app
