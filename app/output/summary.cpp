#include "app/output/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "app/words.hpp"
#include "kernels/cpu/vector_kernels.hpp"

namespace halox::app {
namespace {

std::string residual_text(const std::optional<Residual>& residual) {
  if (!residual) return "";
  return std::isfinite(residual->relative) ? fmt::format(", residual {:.3g}", residual->relative)
                                           : ", no residual (it is 0 for u = 0)";
}

}  // namespace

std::string steps_text(const Problem& problem, Index steps) {
  if (!problem.dt) return std::to_string(steps);
  const std::vector<Stretch> stretches = problem.stretches_to(steps);
  const std::string since = stretches.size() > 1 ? fmt::format(" since step {}", stretches.rbegin()[1].last_step) : "";
  return fmt::format("{} of dt = {:.6g}{}, to time {:.6g}", steps, stretches.back().dt, since, problem.time_at(steps));
}

std::string headline(const Settings& settings, const Problem& problem) {
  return fmt::format("{}: {} on {} cells in {} precision, {}\n", settings.name, settings.equation_type,
                     extents_text(problem.mesh.grid.cells, problem.mesh.axes), name_of(settings.grid.precision),
                     counted(std::ssize(settings.fields), "field"));
}

std::string hardware_text(const Run& run) {
  const Resources& resources = run.resources;
  const std::string ranks = fmt::format("{} as {}", counted(run.job.ranks(), "rank"),
                                        extents_text(run.problem.process_grid(), run.problem.mesh.axes));
  if (resources.backend == BackendKind::cuda) return fmt::format("cuda ({}), {}", resources.gpu.name, ranks);
  return fmt::format("cpu ({}), {}, {} each{}", kernels::instruction_set_for(run.settings.parallel.instruction_set),
                     ranks, counted(resources.threads, "thread"),
                     resources.why_backend.empty() ? "" : "; " + resources.why_backend);
}

std::string labelled(std::string_view label, const std::string& text) {
  return fmt::format("  {:<11} {}\n", label, text);
}

std::string summary_of(const Run& run, const Results& results) {
  const Seconds& seconds = results.seconds;
  const Path& path = results.path;
  std::string text = headline(run.settings, run.problem);
  text += labelled("ran on", hardware_text(run));
  text += labelled("exchange",
                   fmt::format("{} on {} buffers, depth {}, overlap {}: {}", path.method, name_of(path.buffers),
                               results.strategy.tuning.depth, results.strategy.overlap ? "on" : "off", path.reason));
  const ExchangeSettings& asked = run.settings.exchange;
  const bool chose_buffers = asked.options.buffers == Buffers::automatic && run.resources.backend == BackendKind::cuda;
  if (asked.options.method == "auto" || chose_buffers || !asked.depth || !asked.overlap ||
      !run.settings.parallel.tile) {
    const int trials = results.tuning.trials;
    text += labelled(
        "auto", fmt::format("by the model{}; to pin: {}", trials > 0 ? " and " + counted(trials, "timed trial") : "",
                            flags_that_pin(results.strategy, path)));
  }
  std::string steps = steps_text(run.problem, results.course.step);
  if (run.settings.time.tolerance) steps += results.course.converged ? ", converged" : ", not converged";
  if (results.first_step > 0) steps += fmt::format(", resumed at step {}", results.first_step);
  text += labelled("steps", steps);
  for (std::size_t n = 0; n < results.fields.size(); ++n) {
    const FieldSummary& field = results.fields[n];
    text += labelled("field " + run.settings.fields[n].name,
                     fmt::format("min {:.6g}, max {:.6g}, mean {:.6g}, change {:.3g}{}, checksum {:016x}", field.min,
                                 field.max, field.mean, field.change, residual_text(field.residual), field.checksum));
  }
  text += labelled("speed", fmt::format("{:.3g} GLUP/s; loop {} (compute {}, pack {}, wait {}), set-up {}",
                                        results.glups, duration_text(seconds.loop.max),
                                        duration_text(seconds.compute.max), duration_text(seconds.pack.max),
                                        duration_text(seconds.wait.max), duration_text(seconds.setup.max)));
  if (const std::filesystem::path& directory = run.settings.output.directory; !directory.empty()) {
    text +=
        labelled("output", fmt::format("in {}, which took {}", directory.string(), duration_text(seconds.output.max)));
  }
  if (const std::optional<Validation>& validation = results.validation) {
    text += labelled("validation", validation->failed.empty()
                                       ? fmt::format("passed: {}", fmt::join(validation->passed, "; "))
                                       : "FAILED");
  }
  return text;
}

}  // namespace halox::app
