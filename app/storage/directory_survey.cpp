#include "app/storage/directory_survey.hpp"

#include <fmt/format.h>

#include "app/storage/names.hpp"
#include "app/storage/snapshot.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* or_elsewhere = "give --overwrite to replace it, or choose another output.directory";

void look_at_checkpoint(const Run& run, const OutputFlags& flags, DirectorySurvey& survey) {
  const fs::path& directory = run.settings.output.directory;
  if (flags.overwrite && !flags.restart) {
    survey.stale = {directory / checkpoint_name, directory / journal_name};
    return;
  }
  std::optional<CheckpointState> state = find_checkpoint(run.job, directory);
  if (!state) return;
  const std::string name = (directory / checkpoint_name).string();
  const std::string difference = first_difference(state->identity, identity_of(run.settings, run.problem, state->step));
  const std::string mend = flags.restart ? "drop --restart and " + std::string(or_elsewhere) : or_elsewhere;
  if (flags.restart && difference.starts_with("time.dt") && run.problem.discretisation.stencil.has_two_levels()) {
    throw bad_input(fmt::format(
        "{} cannot be resumed: {}. A wave cannot change dt, since its two stored levels lie one old step apart; to go "
        "further, give time.dt={} and time.steps",
        name, difference, state->identity["time.dt"]));
  }
  if (!difference.empty()) {
    throw bad_input(fmt::format("{} belongs to another problem: {}; {}", name, difference, mend));
  }
  survey.checkpoint_step = state->step;
  if (state->step > run.problem.steps) {
    const std::optional<double>& end = run.settings.time.end;
    const std::string last = end ? fmt::format("time.end of {}", *end) : fmt::format("{} steps", run.problem.steps);
    throw bad_input(
        fmt::format("{} is at step {}, past this run's {}; ask for more, or {}", name, state->step, last, mend));
  }
  if (flags.restart) {
    survey.resume_from = std::move(state);
  } else if (!state->run_had_ended) {
    throw bad_input(fmt::format("{} holds an unfinished run, at step {}; give --restart to resume it, {}", name,
                                state->step, or_elsewhere));
  }
}

void look_at_snapshot(const Run& run, bool overwrite, const fs::path& path, Index step, DirectorySurvey& survey) {
  std::string difference = "halox did not write it";
  std::vector<std::string> fields;
  try {
    const FieldFileReader file(path);
    if (const std::optional<Description> theirs = recorded_identity(file, path)) {
      difference = first_difference(*theirs, identity_of(run.settings, run.problem, step));
    }
    fields = file.datasets();
  } catch (const Failure&) {
    difference = "it cannot be read";
  }
  if (difference.empty()) {
    survey.snapshots.insert(step);
    return;
  }
  if (!overwrite && survey.resume_from && step > survey.checkpoint_step && difference.starts_with("time.")) {
    throw bad_input(fmt::format(
        "{} lies past the checkpoint and has another dt; add --overwrite to remove such snapshots", path.string()));
  }
  if (!overwrite) {
    throw bad_input(fmt::format("{} is another problem's result: {}; {}", path.string(), difference, or_elsewhere));
  }
  survey.stale.insert(survey.stale.end(), {path, path.parent_path() / series_name});
  for (const std::string& field : fields) survey.stale.push_back(path.parent_path() / picture_name(field, step));
}

/// `path` has a name that a run may write or remove. An input may be that file under any other name.
void spare_inputs(const Run& run, const OutputFlags& flags, const fs::path& path, DirectorySurvey& survey) {
  const auto refuse_if_it_is = [&](const NamedFile& file) {
    std::error_code absent;
    if (!fs::equivalent(path, file.path, absent)) return;
    throw bad_input(
        fmt::format("{} is {}, and the run's output would replace it; move it, or choose another output.directory",
                    path.string(), file.role));
  };
  std::ranges::for_each(flags.named_files, refuse_if_it_is);

  // A run may be held to an earlier result of its own problem, which then stays as it is.
  const fs::path& reference = run.settings.validate.reference_file;
  const std::optional<Index> step = step_of_snapshot(path.filename());
  const bool is_a_kept_checkpoint =
      path.filename() == checkpoint_name && !flags.restart && survey.checkpoint_step == run.problem.steps;
  if (step && survey.snapshots.contains(*step)) {
    if (is_same_file(path, reference)) survey.reference_steps.insert(*step);
  } else if (!is_a_kept_checkpoint) {
    refuse_if_it_is({reference, "the run's reference"});
  }
}

}  // namespace

DirectorySurvey survey_directory(const Run& run, const OutputFlags& flags) {
  DirectorySurvey survey;
  look_at_checkpoint(run, flags, survey);
  run.job.on_leader([&] {
    for (const fs::path& path : fs::directory_iterator(run.settings.output.directory)) {
      if (!is_output_name(path.filename())) continue;
      if (const std::optional<Index> step = step_of_snapshot(path.filename())) {
        const bool is_the_reference = is_same_file(path, run.settings.validate.reference_file);
        look_at_snapshot(run, flags.overwrite || is_the_reference, path, *step, survey);
      }
      spare_inputs(run, flags, path, survey);
      if (is_draft_name(path.filename())) survey.stale.push_back(path);  // Left by a run that was killed.
    }
  });
  return survey;
}

}  // namespace halox::app
