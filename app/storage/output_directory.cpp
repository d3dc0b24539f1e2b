#include "app/storage/output_directory.hpp"

#include <fmt/format.h>

#include "app/output/whole_file.hpp"
#include "app/storage/names.hpp"
#include "app/storage/slice.hpp"
#include "app/storage/snapshot.hpp"
#include "app/storage/store.hpp"
#include "kernels/stopwatch.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

bool is_multiple(Index step, const std::optional<Index>& period) { return period && step % *period == 0; }

}  // namespace

Settings with_stored_run(const Job& job, Settings settings) {
  if (settings.output.directory.empty()) return settings;
  const std::optional<CheckpointState> state = find_checkpoint(job, settings.output.directory);
  if (!state) return settings;
  if (settings.grid.per_rank && state->cells_per_rank == settings.grid.cells) settings.grid.stored_cells = state->cells;
  settings.time.resumed = state->stretches;
  return settings;
}

OutputDirectory::OutputDirectory(const Run& run, const OutputFlags& flags)
    : run_(run), wanted_(run.settings.output), checkpoint_(run) {
  if (wanted_.directory.empty()) {
    if (flags.restart) throw bad_input("--restart looks for a checkpoint in output.directory; set that key");
    return;
  }
  run.job.on_leader([&] {
    std::error_code error;
    fs::create_directories(wanted_.directory, error);
    if (error) {
      throw Failure(Status::failed, fmt::format("cannot make {}: {}; choose another output.directory",
                                                wanted_.directory.string(), error.message()));
    }
    check_writable(wanted_.directory / checkpoint_name);
    for (const NamedFile& file : flags.named_files) {  // It would be taken for a stale lock.
      if (is_same_file(file.path, wanted_.directory / lock_name)) {
        throw bad_input(file.role + " has the lock's name; move it");
      }
    }
  });
  lock_.emplace(run.job, wanted_.directory);
  found_ = survey_directory(run, flags);
  if (run.job.leads()) series_.emplace(run.settings, run.problem, found_.snapshots);
}

OutputDirectory::~OutputDirectory() {
  if (!series_) return;
  try {
    lock_->confirm();
    series_->flush();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): only a run that has failed already has more to list.
  }
}

void OutputDirectory::change(const std::function<void()>& work) const {
  run_.job.on_leader([&] {
    lock_->confirm();
    work();
  });
}

Course OutputDirectory::begin(Solver& solver) {
  Course course{.changes = std::vector<double>(run_.settings.fields.size())};
  if (found_.resume_from) {
    course = checkpoint_.restore(solver, *found_.resume_from);
  } else {
    solver.initialise();
  }
  if (wanted_.directory.empty()) return course;
  change([&] {
    for (const fs::path& path : found_.stale) fs::remove(path);
  });
  const bool is_last = course.converged || course.step == run_.problem.steps;
  if (!found_.resume_from || is_last) write_what_is_due(solver, course, is_last);
  return course;
}

Index OutputDirectory::next_stop(Index step) const {
  Index next = std::numeric_limits<Index>::max();
  for (const std::optional<Index>& period : {wanted_.every, wanted_.checkpoint_every}) {
    if (period && !wanted_.directory.empty()) next = std::min(next, kernels::round_up(step + 1, *period));
  }
  return next;
}

// The snapshot comes first, since a restart does not go back to write one for the checkpoint's step.
void OutputDirectory::write_what_is_due(Solver& solver, const Course& course, bool is_last) {
  if (wanted_.directory.empty()) return;
  const kernels::Stopwatch watch;
  if (is_multiple(course.step, wanted_.every) || (is_last && !course.interrupted)) write_snapshot(solver, course.step);
  // A run that was resumed leaves its end behind, or its directory would look unfinished.
  const bool keeps_its_end = is_last && (wanted_.checkpoint_every || found_.resume_from);
  const bool is_periodic = course.step > 0 && is_multiple(course.step, wanted_.checkpoint_every);
  if ((course.interrupted || keeps_its_end || is_periodic) && course.step > found_.checkpoint_step) {
    checkpoint_.write(*lock_, solver, course, is_last);
    found_.checkpoint_step = course.step;
  }
  if (is_last) change([&] { series_->flush(); });
  seconds_ += watch.seconds();
}

void OutputDirectory::write_snapshot(Solver& solver, Index step) {
  const Job& job = run_.job;
  const FieldFileContents contents = snapshot_contents(run_, solver, step);
  if (!job.of_leader(found_.reference_steps.contains(step))) {
    store(job, *lock_, wanted_.directory / snapshot_name(step), contents);
  } else if (job.leads()) {
    print_warning(fmt::format("{} is the run's reference, so it stays, and this run's step {} is not written",
                              (wanted_.directory / snapshot_name(step)).string(), step));
  }
  change([&] { series_->add(step, bytes_on_disk(contents)); });

  for (std::size_t field = 0; wanted_.images && field < contents.datasets.size(); ++field) {
    const Raster raster = slice_of(run_, solver, field);
    change([&] {
      write_whole_file(wanted_.directory / picture_name(contents.datasets[field].name, step), png_of(raster));
    });
  }
}

}  // namespace halox::app
