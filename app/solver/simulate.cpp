#include "app/solver/simulate.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "app/job/stop_signal.hpp"
#include "app/output/progress.hpp"
#include "app/solver/residual.hpp"
#include "app/storage/snapshot.hpp"
#include "app/validate/validate.hpp"

namespace halox::app {
namespace {

double peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

std::vector<Placement> placement_of(const Run& run) {
  const Prepared& gpu = run.resources.gpu;
  const bool on_gpu = run.resources.backend == BackendKind::cuda;
  const std::vector<std::string> hosts = run.job.gather(host_name());
  const std::vector<std::string> cores = run.job.gather(run.resources.cores);
  const std::vector<std::string> gpus =
      run.job.gather(on_gpu ? fmt::format("{} ({}, {})", gpu.gpu, gpu.name, gpu.bus_id) : "");
  std::vector<Placement> placement;
  for (std::size_t rank = 0; rank < hosts.size(); ++rank) placement.push_back({hosts[rank], cores[rank], gpus[rank]});
  return placement;
}

/// Shows progress, listens for signals, and writes output.
class Observer final : public LoopObserver {
 public:
  Observer(const Run& run, Solver& solver, OutputDirectory& output, bool show_progress, Index first_step)
      : solver_(solver),
        output_(output),
        stop_(run.job, run.watchdog),
        meter_(
            show_progress && run.job.leads() ? ProgressMeter::style_of_standard_error() : ProgressMeter::Style::silent,
            first_step, run.problem.steps) {}

  bool reached(Index step) override {
    meter_.reach(step);
    return stop_.stop_is_agreed();
  }

  [[nodiscard]] Index next_stop(Index step) const override { return output_.next_stop(step); }
  void stopped_at(const Course& course, bool is_last) override { output_.write_what_is_due(solver_, course, is_last); }

  void finish() { stop_.finish(); }

 private:
  Solver& solver_;
  OutputDirectory& output_;
  StopAgreement stop_;
  ProgressMeter meter_;
};

void run_loop(const Run& run, Solver& solver, OutputDirectory& output, bool show_progress, Results& results) {
  Observer observer(run, solver, output, show_progress, results.first_step);
  TimeLoop loop(run, solver, observer, results.course);
  try {
    results.tuning = tune(run, solver, loop);
    loop.run_until(run.problem.steps);
  } catch (const Failure&) {
    observer.finish();
    throw;
  }
  observer.finish();
  results.course = loop.course();
}

Results simulate_with(const Run& run, Solver& solver, OutputDirectory& output, bool show_progress,
                      const kernels::Stopwatch& since_start) {
  const Job& job = run.job;
  Results results{output.begin(solver)};
  results.first_step = results.course.step;
  job.rest_until_all_arrive();
  const double first_output = output.seconds();
  const double setup = since_start.seconds() - first_output;

  const kernels::Stopwatch watch;
  run_loop(run, solver, output, show_progress, results);
  const LoopSeconds parts = solver.seconds();
  const double loop = watch.seconds() - (output.seconds() - first_output);

  for (std::size_t field = 0; field < run.settings.fields.size(); ++field) {
    results.fields.push_back(solver.summary(field));
    results.fields.back().change = results.course.changes[field];
    if (run.settings.equation->is_steady()) results.fields.back().residual = residual_of(run, solver, field);
  }
  if (run.settings.validate.any() && !results.course.interrupted) results.validation = validate(run, solver, results);

  const Watchdog::Watch watched(run.watchdog, Watchdog::Call::reduction);
  const auto spread = [&](auto mine) { return job.total(Spread::of(static_cast<double>(mine))); };
  results.strategy = solver.strategy();
  results.path = solver.exchange().path();
  results.messages = spread(solver.exchange().counters().messages);
  results.message_bytes = spread(solver.exchange().counters().bytes);
  results.peak_memory_bytes = spread(peak_memory_bytes());
  results.seconds = {spread(setup),      spread(loop),       spread(parts.compute),
                     spread(parts.pack), spread(parts.wait), spread(output.seconds())};
  const double updates = static_cast<double>(run.problem.mesh.grid.box().volume()) *
                         static_cast<double>(results.fields.size()) *
                         static_cast<double>(results.course.step - results.first_step);
  results.glups = updates > 0 ? updates / results.seconds.loop.max * 1e-9 : 0;
  results.placement = placement_of(run);
  return results;
}

}  // namespace

Results simulate(const Run& run, const Strategy& strategy, const OutputFlags& flags, bool show_progress,
                 const kernels::Stopwatch& since_start) {
  run.job.together([&] { check_reference_snapshot(run.settings, run.problem); });
  OutputDirectory output(run, flags);
  std::unique_ptr<Solver> solver = make_solver(run, strategy);
  try {
    return simulate_with(run, *solver, output, show_progress, since_start);
  } catch (const Failure&) {
    solver.reset();  // All ranks are here, so the exchange can be freed; while unwinding it would be abandoned.
    throw;
  } catch (const TimeoutError& error) {
    throw TimeoutError(run.watchdog.explain_timeout(error.what()));
  } catch (const DeviceError& error) {
    throw DeviceError(
        fmt::format("at step {}, {}{}", run.watchdog.step(), error.what(),
                    run.resources.backend == BackendKind::cuda ? "; see nvidia-smi and dmesg on " + host_name() : ""));
  }
}

}  // namespace halox::app
