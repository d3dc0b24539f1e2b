#include "app/io/storage/checkpoint.hpp"

#include <fmt/format.h>

#include "app/common/numbers.hpp"
#include "app/io/storage/names.hpp"
#include "app/io/storage/snapshot.hpp"
#include "app/io/storage/store.hpp"
#include "app/io/storage/traces_file.hpp"

namespace halox::app {
namespace {

using nlohmann::json;

/// Under the names of their datasets. No field's stored name holds a colon.
std::vector<FieldView> stored_arrays(const FieldViews& fields) {
  std::vector<FieldView> arrays;
  for (std::size_t n = 0; n < fields.current.size(); ++n) {
    const std::string name = stored_name(fields.current[n].name);
    arrays.emplace_back(fields.current[n]).name = name;
    if (!fields.previous.empty()) arrays.emplace_back(fields.previous[n]).name = name + ":previous";
  }
  return arrays;
}

std::string state_checksum(const std::string& problem, const std::string& record) {
  return fmt::format("{:016x}", checksum_of(problem + record));
}

CheckpointRecord record_in(const std::string& problem, const std::string& text) {
  const json stored = json::parse(text);
  CheckpointRecord record{json::parse(problem).get<Description>(), {stored.at("cells").get<std::array<Index, 3>>()}};
  if (!stored.at("cells_per_rank").is_null()) {
    record.cells_per_rank = Index3{stored.at("cells_per_rank").get<std::array<Index, 3>>()};
  }
  stored.at("run_had_ended").get_to(record.run_had_ended);
  stored.at("step").get_to(record.step);
  stored.at("checksums").get_to(record.checksums);
  for (const json& stretch : stored.value("earlier_dt", json::array())) {
    record.stretches.push_back({stretch.at(0).get<Index>(), stretch.at(1).get<double>()});
  }
  if (const auto dt = record.identity.find("time.dt"); dt != record.identity.end()) {
    record.stretches.push_back({record.step, parse_number(dt->second).value_or(0)});
  }
  if (stored.contains("journal")) {
    record.journal = {stored["journal"].at("bytes").get<Index>(),
                      stored["journal"].at("checksum").get<std::uint64_t>()};
  }
  if (stored.contains("traces")) stored["traces"].at("receivers").get_to(record.receivers);
  record.stored = text;
  return record;
}

[[noreturn]] void refuse_as_damaged(const std::filesystem::path& path, const std::string& fault) {
  throw bad_input(
      fmt::format("{} is damaged: {}; restore it from a copy, or start afresh with --overwrite and without --restart",
                  path.string(), fault));
}

/// Beyond these, the history would be a noticeable part of a checkpoint's cost.
std::size_t most_checks_inside(const Problem& problem) { return 32 + problem.mesh.grid.box().volume() / 1000; }
/// The same for the traces of one field.
Index most_trace_values_inside(const Problem& problem) { return 4096 + problem.mesh.grid.box().volume() / 16; }

}  // namespace

std::optional<CheckpointRecord> find_checkpoint(const Job& job, const std::filesystem::path& directory) {
  const std::filesystem::path path = directory / checkpoint_name;
  std::error_code ignored;
  if (!job.of_leader(job.leads() && exists(path, ignored))) return std::nullopt;
  std::string problem;
  std::string record;
  job.on_leader([&] {
    const FieldFileReader file(path);
    problem = file.text("problem").value_or("");
    record = file.text("state").value_or("");
    if (!recorded_identity(file, path)) {
      throw bad_input("halox did not write " + path.string() + "; move it, or choose another output.directory");
    }
    if (file.text("state_checksum") != state_checksum(problem, record)) {
      refuse_as_damaged(path, "its record of the run is missing or fails its checksum");
    }
  });
  problem = detail::broadcast(job.world(), problem, 0);
  try {
    return record_in(problem, detail::broadcast(job.world(), record, 0));
  } catch (const json::exception& error) {
    refuse_as_damaged(path, error.what());
  }
}

Checkpoint::Checkpoint(const Job& job, const Problem& problem, const OutputSettings& output)
    : job_(job),
      problem_(problem),
      path_(output.directory / checkpoint_name),
      journal_path_(output.directory / journal_name),
      traces_journal_(problem, output.directory / traces_journal_name),
      access_(block_access(problem, job.rank(), output.hints)) {}

void Checkpoint::write(const DirectoryLock& lock, const FieldViews& fields, const LoopState& state, bool is_last) {
  std::span<const Check> inside = std::span(state.history).subspan(is_last ? 0 : checks_in_journal_);
  if (!is_last && inside.size() > most_checks_inside(problem_)) {
    job_.on_leader([&] { lock.confirm(); });
    journal_ = append_to_journal(job_, journal_path_, journal_, problem_, std::exchange(inside, {}));
    checks_in_journal_ = state.history.size();
  }

  const std::optional<Index3>& cells_per_rank = problem_.cells_per_rank;
  json record = json_of(inside, problem_);
  record.update({{"cells", problem_.mesh.grid.cells},
                 {"cells_per_rank", cells_per_rank ? json(*cells_per_rank) : json()},
                 {"run_had_ended", state.converged || state.step == problem_.steps},
                 {"step", state.step},
                 {"changes", state.changes}});
  if (problem_.solver) {
    record.update({{"iterations", state.solves.iterations},
                   {"residual", state.solves.residual},
                   {"error_is_bounded", state.solves.error_is_bounded}});
  }
  for (const Stretch& stretch : problem_.earlier) record["earlier_dt"].push_back({stretch.last_step, stretch.dt});

  FieldFileContents contents = snapshot_contents(problem_, access_, {}, state.step);
  if (!is_last && journal_.bytes > 0) {
    record["journal"] = {{"bytes", journal_.bytes}, {"checksum", journal_.checksum}};
    contents.attributes.integers["format"] = format_with_journal;
  }
  for (const FieldView& array : stored_arrays(fields)) {
    record["checksums"][array.name] = array.checksum();
    contents.datasets.push_back({array.name, array.read});
  }
  if (!problem_.receivers.empty()) record["traces"] = store_traces(lock, state, is_last, contents);
  std::map<std::string, std::string>& texts = contents.attributes.texts;
  texts["state"] = record.dump();
  texts["state_checksum"] = state_checksum(texts["problem"], texts["state"]);
  store(job_, lock, path_, contents);
  if (!is_last) return;
  job_.on_leader([&] {
    for (const std::filesystem::path& journal : {journal_path_, traces_journal_.path()}) {
      std::filesystem::remove(journal);
    }
  });
}

json Checkpoint::store_traces(const DirectoryLock& lock, const LoopState& state, bool is_last,
                              FieldFileContents& contents) {
  const bool are_inside =
      is_last || (state.step + 1) * std::ssize(problem_.receivers) <= most_trace_values_inside(problem_);
  std::uint64_t checksum = 0;
  job_.on_leader([&] {
    lock.confirm();
    checksum = are_inside ? checksum_of(state.traces) : traces_journal_.extend(state.traces);
  });
  if (are_inside) add_traces(problem_, state.traces, state.step, traces_suffix, contents);
  json record{{"receivers", receivers_text(problem_)}, {"checksum", job_.of_leader(checksum)}};
  if (are_inside) return record;
  record["in_journal"] = true;
  contents.attributes.integers["format"] = format_with_traces_journal;
  return record;
}

LoopState Checkpoint::restore(const FieldViews& fields, const CheckpointRecord& record) {
  const std::vector<FieldView> arrays = stored_arrays(fields);
  std::vector<Dataset> datasets;
  for (const FieldView& array : arrays) datasets.push_back({array.name, array.write});
  job_.on_leader([&] {  // What is damaged must show here, since the ranks cannot confer in a collective read.
    const FieldFileReader file(path_);
    for (const Dataset& dataset : datasets) {
      if (file.cells_of(dataset.name) != record.cells) refuse_as_damaged(path_, dataset.name + " has another shape");
    }
  });
  read_field_file(job_, path_, access_, datasets);
  for (const FieldView& array : arrays) {
    const auto expected = record.checksums.find(array.name);
    if (expected == record.checksums.end() || expected->second != array.checksum()) {
      refuse_as_damaged(path_, array.name + " fails its checksum");
    }
  }
  try {
    const json stored = json::parse(record.stored);
    return {.step = record.step,
            .changes = changes_in(stored.at("changes"), stored.at("fields"), problem_.fields),
            .history = restore_history(record, stored),
            .traces = restore_traces(record, stored),
            .solves = {.iterations = stored.value("iterations", Index{0}),
                       .residual = stored.value("residual", 0.0),
                       .error_is_bounded = stored.value("error_is_bounded", false)}};
  } catch (const json::exception& error) {
    refuse_as_damaged(path_, error.what());
  }
}

Traces Checkpoint::restore_traces(const CheckpointRecord& record, const json& stored) {
  if (problem_.receivers.empty()) return {};
  const auto checksum = stored["traces"].at("checksum").get<std::uint64_t>();
  Traces traces;
  job_.on_leader([&] {
    const bool are_inside = !stored["traces"].value("in_journal", false);
    traces = are_inside ? read_traces(problem_, FieldFileReader(path_), record.step, traces_suffix)
                        : traces_journal_.read(record.step);
    if (!traces.empty() && checksum_of(traces) == checksum) return;
    if (are_inside) refuse_as_damaged(path_, "its traces fail their checksum");
    refuse_as_damaged(traces_journal_.path(),
                      "it holds the checkpoint's traces, and is missing or fails their checksum");
  });
  return traces;
}

// Only the checks that this run would have made itself.
std::vector<Check> Checkpoint::restore_history(const CheckpointRecord& record, const json& stored) {
  const Index period = problem_.time.check_every;
  std::vector<Check> history;
  const auto keep = [&](const std::vector<Check>& checks) {
    std::ranges::copy_if(checks, std::back_inserter(history),
                         [&](const Check& check) { return check.step % period == 0; });
  };
  const std::optional<std::vector<Check>> older = read_journal(job_, journal_path_, record.journal, problem_);
  if (older) {
    keep(*older);
    journal_ = record.journal;
    checks_in_journal_ = history.size();
  }
  keep(checks_in(stored, problem_));

  if (const Index missing = record.step / period - std::ssize(history); missing > 0 && job_.leads()) {
    const std::string cause =
        older ? "the run was checked at other steps then" : journal_path_.string() + " is missing or damaged";
    print_warning(
        fmt::format("the history lacks {} of the checks up to step {}, since {}", missing, record.step, cause));
  }
  return history;
}

}  // namespace halox::app
