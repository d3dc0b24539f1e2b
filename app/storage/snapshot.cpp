#include "app/storage/snapshot.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/output/whole_file.hpp"
#include "app/storage/names.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

/// HDF5 does not end well on a full disk, so it is kept from meeting one where that can be foreseen.
void require_room(const std::filesystem::path& path, const FieldFileContents& contents) {
  double bytes = 16384;
  for (const auto& text : contents.attributes.texts) bytes += static_cast<double>(text.second.size());
  bytes += static_cast<double>(contents.datasets.size()) *
           (4096 + static_cast<double>(Box{{}, contents.cells}.volume()) * (contents.single_precision ? 4 : 8));
  std::error_code unknown;
  const auto available = static_cast<double>(std::filesystem::space(path.parent_path(), unknown).available);
  if (available < bytes) {
    throw Failure(
        Status::failed,
        fmt::format("cannot write {}: it needs {}, and the disk has {} free; free some space. Earlier files are intact",
                    path.string(), bytes_text(bytes), bytes_text(available)));
  }
}

}  // namespace

Description identity_of(const Settings& settings, const Problem& problem) {
  Description identity = describe_physics(settings, extents_text(problem.mesh.grid.cells, problem.mesh.axes));
  if (problem.dt && !problem.dt_is_estimate) identity["time.dt"] = fmt::format("{}", *problem.dt);
  return identity;
}

std::optional<Description> recorded_identity(const FieldFileReader& file, const std::filesystem::path& path) {
  if (file.number("format") > storage_format) {
    throw bad_input(path.string() + " was written by a newer halox; upgrade to read it");
  }
  try {
    return nlohmann::json::parse(file.text("problem").value_or("")).get<Description>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

FieldFileContents snapshot_contents(const Run& run, Solver& solver, Index step) {
  const Problem& problem = run.problem;
  FieldFileContents contents{{{{"format", storage_format}, {"step", step}},
                              {{"time", problem.time_at(step)}},
                              {{"problem", nlohmann::json(identity_of(run.settings, problem)).dump()}}},
                             problem.mesh.grid.cells,
                             problem.decomposition.block(run.job.rank()),
                             run.settings.grid.precision == Precision::single,
                             {}};
  for (std::size_t field = 0; field < run.settings.fields.size(); ++field) {
    contents.datasets.push_back({stored_name(run.settings.fields[field].name),
                                 [&solver, field](const View<double>& host) { solver.read(field, host); }});
  }
  return contents;
}

void store(const Job& job, const std::filesystem::path& path, const FieldFileContents& contents,
           const std::function<void(const std::filesystem::path&)>& verify) {
  const std::filesystem::path draft = draft_of(path);
  job.on_leader([&] {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);  // Left by a run that was killed.
    require_room(path, contents);
    check_writable(path);
  });
  write_field_file(job, draft, contents);
  job.rest_until_all_arrive();
  if (verify) verify(draft);
  job.on_leader([&] { publish(draft, path); });
}

void check_reference_snapshot(const Settings& settings, const Problem& problem) {
  if (!settings.validate.snapshot) return;
  const auto& [path, place] = *settings.validate.snapshot;
  const auto refuse = [&, &path = path, &place = place](const std::string& fault) {
    place.refuse(fmt::format("{} {}; run with --set validate=null, or name another", path.string(), fault));
  };
  if (!std::filesystem::exists(path)) refuse("does not exist (a reference is relative to the run file)");
  const FieldFileReader file(path);
  if (std::optional<Description> identity = recorded_identity(file, path)) {
    if (problem.dt_is_estimate) identity->erase("time.dt");
    const std::string difference = first_difference(*identity, identity_of(settings, problem));
    if (!difference.empty()) refuse("was written for another problem: " + difference);
  }
  const auto last = static_cast<double>(problem.steps);
  const double step = settings.time.end && problem.dt_is_estimate ? last : file.number("step").value_or(last);
  if (settings.time.tolerance ? step > last : step != last) {
    refuse(fmt::format("holds step {}, and this run ends at step {}", step, problem.steps));
  }

  const std::vector<std::string> datasets = file.datasets();
  if (datasets.empty()) refuse("holds no field, so it compares nothing");
  for (const std::string& dataset : datasets) {
    if (std::ranges::none_of(settings.fields,
                             [&](const FieldSettings& field) { return stored_name(field.name) == dataset; })) {
      refuse("holds " + in_quotes(dataset) + ", and the run has no such field");
    }
    if (file.cells_of(dataset) != problem.mesh.grid.cells) {
      refuse(fmt::format("has {} cells, and the run {}", extents_text(file.cells_of(dataset), 3),
                         extents_text(problem.mesh.grid.cells, 3)));
    }
  }
}

}  // namespace halox::app
