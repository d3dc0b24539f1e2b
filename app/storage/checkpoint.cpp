#include "app/storage/checkpoint.hpp"

#include <fmt/format.h>

#include "app/input/numbers.hpp"
#include "app/storage/names.hpp"
#include "app/storage/snapshot.hpp"
#include "app/storage/store.hpp"

namespace halox::app {
namespace {

using nlohmann::json;
using Level = Solver::Level;

struct StoredArray {
  std::string dataset;
  std::size_t field;
  Level level;
};

std::vector<StoredArray> arrays_of(const Run& run) {
  std::vector<StoredArray> arrays;
  for (std::size_t field = 0; field < run.settings.fields.size(); ++field) {
    const std::string name = stored_name(run.settings.fields[field].name);
    arrays.push_back({name, field, Level::current});
    // No field's stored name holds a colon.
    if (run.problem.discretisation.stencil.has_two_levels()) {
      arrays.push_back({name + ":previous", field, Level::previous});
    }
  }
  return arrays;
}

std::string state_checksum(const std::string& problem, const std::string& state) {
  return fmt::format("{:016x}", checksum_of(problem + state));
}

CheckpointState state_in(const std::string& problem, const std::string& text) {
  const json stored = json::parse(text);
  CheckpointState state{json::parse(problem).get<Description>(), stored.at("cells").get<Index3>()};
  if (!stored.at("cells_per_rank").is_null()) state.cells_per_rank = stored.at("cells_per_rank").get<Index3>();
  stored.at("run_had_ended").get_to(state.run_had_ended);
  stored.at("step").get_to(state.step);
  stored.at("checksums").get_to(state.checksums);
  for (const json& stretch : stored.value("earlier_dt", json::array())) {
    state.stretches.push_back({stretch.at(0).get<Index>(), stretch.at(1).get<double>()});
  }
  if (const auto dt = state.identity.find("time.dt"); dt != state.identity.end()) {
    state.stretches.push_back({state.step, parse_number(dt->second).value_or(0)});
  }
  if (stored.contains("journal")) {
    state.journal = {stored["journal"].at("bytes").get<Index>(), stored["journal"].at("checksum").get<std::uint64_t>()};
  }
  state.stored = text;
  return state;
}

[[noreturn]] void refuse_as_damaged(const std::filesystem::path& path, const std::string& fault) {
  throw bad_input(
      fmt::format("{} is damaged: {}; restore it from a copy, or start afresh with --overwrite and without --restart",
                  path.string(), fault));
}

/// Beyond these, the history would be a noticeable part of a checkpoint's cost.
std::size_t most_checks_inside(const Problem& problem) { return 32 + problem.mesh.grid.box().volume() / 1000; }

}  // namespace

std::optional<CheckpointState> find_checkpoint(const Job& job, const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / checkpoint_name;
  std::error_code ignored;
  if (!job.of_leader(job.leads() && exists(path, ignored))) return std::nullopt;
  std::string problem;
  std::string state;
  job.on_leader([&] {
    const FieldFileReader file(path);
    problem = file.text("problem").value_or("");
    state = file.text("state").value_or("");
    if (!recorded_identity(file, path)) {
      throw bad_input("halox did not write " + path.string() + "; move it, or choose another output.directory");
    }
    if (file.text("state_checksum") != state_checksum(problem, state)) {
      refuse_as_damaged(path, "its record of the run is missing or fails its checksum");
    }
  });
  problem = detail::broadcast(job.world(), problem, 0);
  try {
    return state_in(problem, detail::broadcast(job.world(), state, 0));
  } catch (const json::exception& error) {
    refuse_as_damaged(path, error.what());
  }
}

Checkpoint::Checkpoint(const Run& run) : run_(run), path_(run.settings.output.directory / checkpoint_name) {}

void Checkpoint::write(const DirectoryLock& lock, Solver& solver, const Course& course, bool is_last) {
  const Settings& settings = run_.settings;
  std::span<const Check> inside = std::span(course.history).subspan(is_last ? 0 : checks_in_journal_);
  if (!is_last && inside.size() > most_checks_inside(run_.problem)) {
    run_.job.on_leader([&] { lock.confirm(); });
    journal_ = append_to_journal(run_, journal_, std::exchange(inside, {}));
    checks_in_journal_ = course.history.size();
  }

  const std::optional<Index3> cells_per_rank = settings.grid.cells_per_rank();
  json state = json_of(inside, settings.fields);
  state.update({{"cells", run_.problem.mesh.grid.cells},
                {"cells_per_rank", cells_per_rank ? json(*cells_per_rank) : json()},
                {"run_had_ended", course.converged || course.step == run_.problem.steps},
                {"step", course.step},
                {"changes", course.changes}});
  for (const Stretch& stretch : run_.problem.earlier) state["earlier_dt"].push_back({stretch.last_step, stretch.dt});

  FieldFileContents contents = snapshot_contents(run_, solver, course.step);
  if (!is_last && journal_.bytes > 0) {
    state["journal"] = {{"bytes", journal_.bytes}, {"checksum", journal_.checksum}};
    contents.attributes.integers["format"] = format_with_journal;
  }
  contents.datasets.clear();
  for (const StoredArray& array : arrays_of(run_)) {
    state["checksums"][array.dataset] = solver.checksum(array.field, array.level);
    contents.datasets.push_back(
        {array.dataset, [&solver, array](const View<double>& host) { solver.read(array.field, host, array.level); }});
  }
  std::map<std::string, std::string>& texts = contents.attributes.texts;
  texts["state"] = state.dump();
  texts["state_checksum"] = state_checksum(texts["problem"], texts["state"]);
  store(run_.job, lock, path_, contents);
  if (is_last) run_.job.on_leader([&] { std::filesystem::remove(path_.parent_path() / journal_name); });
}

Course Checkpoint::restore(Solver& solver, const CheckpointState& state) {
  const std::vector<StoredArray> arrays = arrays_of(run_);
  std::vector<Dataset> datasets;
  for (const StoredArray& array : arrays) {
    datasets.push_back(
        {array.dataset, [&](const View<double>& host) { solver.write(array.field, host, array.level); }});
  }
  run_.job.on_leader([&] {  // What is damaged must show here, since the ranks cannot confer in a collective read.
    const FieldFileReader file(path_);
    for (const Dataset& dataset : datasets) {
      if (file.cells_of(dataset.name) != state.cells) refuse_as_damaged(path_, dataset.name + " has another shape");
    }
  });
  read_field_file(run_.job, path_, block_access(run_), datasets);
  for (const StoredArray& array : arrays) {
    const auto expected = state.checksums.find(array.dataset);
    if (expected == state.checksums.end() || expected->second != solver.checksum(array.field, array.level)) {
      refuse_as_damaged(path_, array.dataset + " fails its checksum");
    }
  }
  try {
    const json stored = json::parse(state.stored);
    Course course{state.step, changes_in(stored.at("changes"), stored.at("fields"), run_.settings.fields),
                  restore_history(state, stored)};
    course.converged = has_converged(run_, course);
    return course;
  } catch (const json::exception& error) {
    refuse_as_damaged(path_, error.what());
  }
}

// Only the checks that this run would have made itself.
std::vector<Check> Checkpoint::restore_history(const CheckpointState& state, const json& stored) {
  const Index period = run_.settings.time.check_every;
  std::vector<Check> history;
  const auto keep = [&](const std::vector<Check>& checks) {
    std::ranges::copy_if(checks, std::back_inserter(history),
                         [&](const Check& check) { return check.step % period == 0; });
  };
  const std::optional<std::vector<Check>> older = read_journal(run_, state.journal);
  if (older) {
    keep(*older);
    journal_ = state.journal;
    checks_in_journal_ = history.size();
  }
  keep(checks_in(stored, run_.settings.fields));

  if (const Index missing = state.step / period - std::ssize(history); missing > 0 && run_.job.leads()) {
    const std::string cause = older ? "the run was checked at other steps then"
                                    : (path_.parent_path() / journal_name).string() + " is missing or damaged";
    print_warning(
        fmt::format("the history lacks {} of the checks up to step {}, since {}", missing, state.step, cause));
  }
  return history;
}

}  // namespace halox::app
