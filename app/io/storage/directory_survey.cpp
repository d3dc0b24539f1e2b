#include "app/io/storage/directory_survey.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "app/io/storage/names.hpp"
#include "app/io/storage/snapshot.hpp"
#include "app/io/storage/traces_file.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* or_elsewhere = "give --overwrite to replace it, or choose another output.directory";

void look_at_checkpoint(const Job& job, const Problem& problem, const fs::path& directory, const OutputFlags& flags,
                        DirectorySurvey& survey) {
  if (flags.overwrite && !flags.restart) {
    survey.stale = {directory / checkpoint_name, directory / journal_name, directory / traces_journal_name};
    return;
  }
  std::optional<CheckpointRecord> record = find_checkpoint(job, directory);
  if (!record) return;
  const std::string name = (directory / checkpoint_name).string();
  const std::string difference = first_difference(record->identity, problem.identity_at(record->step));
  const std::string fix = flags.restart ? "drop --restart and " + std::string(or_elsewhere) : or_elsewhere;
  if (flags.restart && difference.starts_with("time.dt") && problem.discretisation.stencil.has_two_levels()) {
    throw bad_input(fmt::format(
        "{} cannot be resumed: {}. A wave cannot change dt, since its two stored levels lie one old step apart; to go "
        "further, give time.dt={} and time.steps",
        name, difference, record->identity["time.dt"]));
  }
  if (flags.restart && difference.starts_with("time.dt") && problem.equation.has_unchecked_dt) {
    throw bad_input(
        fmt::format("{} cannot be resumed: {}. A system cannot change dt, since its fields may lie a step apart; "
                    "to go further, give time.dt={} and time.steps",
                    name, difference, record->identity["time.dt"]));
  }
  if (!difference.empty()) {
    throw bad_input(fmt::format("{} belongs to another problem: {}; {}", name, difference, fix));
  }
  survey.checkpoint_step = record->step;
  if (record->step > problem.steps) {
    const std::optional<double>& end = problem.time.end;
    const std::string last = end ? fmt::format("time.end of {}", *end) : fmt::format("{} steps", problem.steps);
    throw bad_input(
        fmt::format("{} is at step {}, past this run's {}; ask for more, or {}", name, record->step, last, fix));
  }
  if (flags.restart && record->receivers != receivers_text(problem)) {
    throw bad_input(
        fmt::format("{} cannot be resumed with other receivers, since their traces would not be whole: "
                    "output.receivers is {} there; give those, or {}",
                    name, in_quotes(record->receivers), fix));
  }
  if (flags.restart) {
    survey.resume_from = std::move(record);
  } else if (!record->run_had_ended) {
    throw bad_input(fmt::format("{} holds an unfinished run, at step {}; give --restart to resume it, {}", name,
                                record->step, or_elsewhere));
  }
}

void look_at_snapshot(const Problem& problem, bool overwrite, const fs::path& path, Index step,
                      DirectorySurvey& survey) {
  std::string difference = "halox did not write it";
  std::vector<std::string> fields;
  try {
    const FieldFileReader file(path);
    if (const std::optional<Description> theirs = recorded_identity(file, path)) {
      difference = first_difference(*theirs, problem.identity_at(step));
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

/// Traces may give way only to the same ones, for at least as many steps. A restart has them in its checkpoint.
void look_at_traces(const Problem& problem, bool overwrite, const fs::path& path, DirectorySurvey& survey) {
  std::string difference = "halox did not write it";
  try {
    const FieldFileReader file(path);
    if (const std::optional<Description> theirs = recorded_identity(file, path)) {
      const auto step = static_cast<Index>(file.number("step").value_or(0));
      difference = first_difference(*theirs, problem.identity_at(step));
      if (difference.empty() && file.text("receivers") != receivers_text(problem)) {
        difference = "it has other receivers";
      }
      if (difference.empty() && step > problem.steps) difference = fmt::format("it goes on to step {}", step);
      if (overwrite && !difference.empty()) survey.stale.push_back(path);
    }
  } catch (const Failure&) {
    difference = "it cannot be read";
  }
  if (difference.empty() || overwrite || problem.receivers.empty()) return;
  throw bad_input(fmt::format("{} is another run's result: {}; {}", path.string(), difference, or_elsewhere));
}

/// `path` has a name that a run may write or remove. An input may be that file under any other name.
void spare_inputs(const Problem& problem, const OutputFlags& flags, const fs::path& path, DirectorySurvey& survey) {
  const auto refuse_if_it_is = [&](const NamedFile& file) {
    std::error_code absent;
    if (!fs::equivalent(path, file.path, absent)) return;
    throw bad_input(
        fmt::format("{} is {}, and the run's output would replace it; move it, or choose another output.directory",
                    path.string(), file.role));
  };
  std::ranges::for_each(flags.named_files, refuse_if_it_is);

  // A run may be held to an earlier result of its own problem, which then stays as it is.
  const fs::path& reference = flags.reference;
  const std::optional<Index> step = step_of_snapshot(path.filename());
  const bool is_a_kept_checkpoint =
      path.filename() == checkpoint_name && !flags.restart && survey.checkpoint_step == problem.steps;
  if (step && survey.snapshots.contains(*step)) {
    if (is_same_file(path, reference)) survey.reference_steps.insert(*step);
  } else if (!is_a_kept_checkpoint) {
    refuse_if_it_is({reference, "the run's reference"});
  }
}

}  // namespace

DirectorySurvey survey_directory(const Job& job, const Problem& problem, const fs::path& directory,
                                 const OutputFlags& flags) {
  DirectorySurvey survey;
  look_at_checkpoint(job, problem, directory, flags, survey);
  job.on_leader([&] {
    for (const fs::path& path : fs::directory_iterator(directory)) {
      if (!is_output_name(path.filename())) continue;
      if (const std::optional<Index> step = step_of_snapshot(path.filename())) {
        const bool is_the_reference = is_same_file(path, flags.reference);
        look_at_snapshot(problem, flags.overwrite || is_the_reference, path, *step, survey);
      }
      if (path.filename() == traces_name) look_at_traces(problem, flags.overwrite, path, survey);
      spare_inputs(problem, flags, path, survey);
      if (is_draft_name(path.filename())) survey.stale.push_back(path);  // Left by a run that was killed.
    }
  });
  return survey;
}

}  // namespace halox::app
