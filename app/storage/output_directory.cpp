#include "app/storage/output_directory.hpp"

#include <fmt/format.h>

#include "app/output/whole_file.hpp"
#include "app/storage/names.hpp"
#include "app/storage/series.hpp"
#include "app/storage/slice.hpp"
#include "app/storage/snapshot.hpp"
#include "kernels/stopwatch.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* or_elsewhere = "give --overwrite to replace it, or choose another output.directory";

/// Every rank reads it, if the leader sees that there is one.
std::optional<CheckpointState> find_checkpoint(const Job& job, const fs::path& path) {
  std::error_code ignored;
  std::optional<CheckpointState> state;
  if (job.of_leader(fs::exists(path, ignored))) job.together([&] { state = read_checkpoint_state(path); });
  return state;
}

bool is_multiple(Index step, const std::optional<Index>& period) { return period && step % *period == 0; }

}  // namespace

Settings with_stored_grid(const Job& job, Settings settings) {
  if (!settings.grid.per_rank || settings.output.directory.empty()) return settings;
  const std::optional<CheckpointState> state = find_checkpoint(job, settings.output.directory / checkpoint_name);
  if (state && state->cells_per_rank == settings.grid.cells) settings.grid.stored_cells = state->cells;
  return settings;
}

OutputDirectory::OutputDirectory(const Run& run, const OutputFlags& flags)
    : run_(run), flags_(flags), wanted_(run.settings.output), checkpoint_(wanted_.directory / checkpoint_name) {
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
    check_writable(checkpoint_);
  });
  look_at_checkpoint();
  run.job.on_leader([&] { look_at_snapshots(); });
}

void OutputDirectory::look_at_checkpoint() {
  if (flags_.overwrite && !flags_.restart) {
    stale_.push_back(checkpoint_);
    return;
  }
  std::optional<CheckpointState> state = find_checkpoint(run_.job, checkpoint_);
  if (!state) return;
  const std::string name = checkpoint_.string();
  const std::string difference = first_difference(state->identity, identity_of(run_.settings, run_.problem));
  const std::string mend = flags_.restart ? "drop --restart and " + std::string(or_elsewhere) : or_elsewhere;
  if (!difference.empty()) {
    const char* hint = difference.starts_with("time.dt")
                           ? " (time.end changes dt: to go further, give that dt and more time.steps)"
                           : "";
    throw bad_input(fmt::format("{} belongs to another problem: {}{}; {}", name, difference, hint, mend));
  }
  checkpoint_step_ = state->course.step;
  if (checkpoint_step_ > run_.problem.steps) {
    throw bad_input(fmt::format("{} is at step {}, past this run's {} steps; ask for more, or {}", name,
                                checkpoint_step_, run_.problem.steps, mend));
  }
  if (flags_.restart) {
    resume_from_ = std::move(state);
  } else if (!state->run_had_ended) {
    throw bad_input(fmt::format("{} holds an unfinished run, at step {}; give --restart to resume it, {}", name,
                                checkpoint_step_, or_elsewhere));
  }
}

void OutputDirectory::look_at_snapshots() {
  const Description identity = identity_of(run_.settings, run_.problem);
  for (const fs::directory_entry& entry : fs::directory_iterator(wanted_.directory)) {
    const std::optional<Index> step = step_of_snapshot(entry.path().filename());
    if (!step) continue;
    std::string difference = "halox did not write it";
    std::vector<std::string> fields;
    try {
      const FieldFileReader file(entry.path());
      if (const std::optional<Description> theirs = recorded_identity(file, entry.path())) {
        difference = first_difference(*theirs, identity);
      }
      fields = file.datasets();
    } catch (const Failure&) {
      difference = "it cannot be read";
    }
    if (difference.empty()) {
      snapshots_.insert(*step);
      continue;
    }
    if (!flags_.overwrite) {
      throw bad_input(
          fmt::format("{} is another problem's result: {}; {}", entry.path().string(), difference, or_elsewhere));
    }
    stale_.insert(stale_.end(), {entry.path(), wanted_.directory / series_name});
    for (const std::string& field : fields) stale_.push_back(wanted_.directory / picture_name(field, *step));
  }
}

void OutputDirectory::remove_stale_files() const {
  for (const fs::path& path : stale_) fs::remove(path);
}

Course OutputDirectory::begin(Solver& solver) {
  Course course{.changes = std::vector<double>(run_.settings.fields.size())};
  if (resume_from_) {
    course = restore_checkpoint(run_, solver, *resume_from_, checkpoint_);
  } else {
    solver.initialise();
  }
  if (!wanted_.directory.empty()) run_.job.on_leader([&] { remove_stale_files(); });
  const bool is_last = course.converged || course.step == run_.problem.steps;
  if (!resume_from_ || is_last) write_what_is_due(solver, course, is_last);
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
  const bool keeps_its_end = is_last && (wanted_.checkpoint_every || resume_from_);
  const bool due = course.interrupted || keeps_its_end || is_multiple(course.step, wanted_.checkpoint_every);
  if (due && course.step > std::max<Index>(checkpoint_step_, 0)) {
    write_checkpoint(run_, solver, course, checkpoint_);
    checkpoint_step_ = course.step;
  }
  seconds_ += watch.seconds();
}

void OutputDirectory::write_snapshot(Solver& solver, Index step) {
  const Job& job = run_.job;
  const Settings& settings = run_.settings;
  const fs::path path = wanted_.directory / snapshot_name(step);
  std::error_code ignored;
  const bool is_the_reference =
      settings.validate.snapshot && fs::equivalent(path, settings.validate.snapshot->first, ignored);
  if (!job.of_leader(is_the_reference)) store(job, path, snapshot_contents(run_, solver, step));
  snapshots_.insert(step);
  job.on_leader(
      [&] { write_whole_file(wanted_.directory / series_name, series_of(settings, run_.problem, snapshots_)); });

  for (std::size_t field = 0; wanted_.images && field < settings.fields.size(); ++field) {
    const Raster raster = slice_of(run_, solver, field);
    job.on_leader([&] {
      write_whole_file(wanted_.directory / picture_name(stored_name(settings.fields[field].name), step),
                       png_of(raster));
    });
  }
}

}  // namespace halox::app
