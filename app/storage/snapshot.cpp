#include "app/storage/snapshot.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/storage/names.hpp"
#include "app/words.hpp"

namespace halox::app {

Description identity_of(const Settings& settings, const Problem& problem, Index step) {
  Description identity = describe_physics(settings, extents_text(problem.mesh.grid.cells, problem.mesh.axes));
  std::vector<Stretch> stretches = problem.stretches_to(step);
  if (stretches.empty() || problem.dt_is_estimate) return identity;
  identity["time.dt"] = fmt::format("{}", stretches.back().dt);
  stretches.pop_back();
  for (const Stretch& stretch : stretches) {
    std::string& earlier = identity["time.earlier_dt"];
    earlier += fmt::format("{}{} to step {}", earlier.empty() ? "" : ", ", stretch.dt, stretch.last_step);
  }
  return identity;
}

// Another program's file may have attributes of the same names.
std::optional<Description> recorded_identity(const FieldFileReader& file, const std::filesystem::path& path) {
  Description identity;
  try {
    nlohmann::json::parse(file.text("problem").value_or("")).get_to(identity);
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  if (!identity.contains("grid.cells") || !identity.contains("equation.type")) return std::nullopt;
  if (file.number("format") > format_with_journal) {
    throw bad_input(path.string() + " was written by a newer halox; upgrade to read it");
  }
  return identity;
}

BlockAccess block_access(const Run& run) {
  return {run.problem.decomposition.block(run.job.rank()), run.settings.grid.precision == Precision::single,
          run.settings.output.hints};
}

FieldFileContents snapshot_contents(const Run& run, Solver& solver, Index step) {
  const Problem& problem = run.problem;
  FieldFileContents contents{{{{"format", first_format}, {"step", step}},
                              {{"time", problem.time_at(step)}},
                              {{"problem", nlohmann::json(identity_of(run.settings, problem, step)).dump()}}},
                             problem.mesh.grid.cells,
                             block_access(run),
                             {}};
  for (std::size_t field = 0; field < run.settings.fields.size(); ++field) {
    contents.datasets.push_back({stored_name(run.settings.fields[field].name),
                                 [&solver, field](const View<double>& host) { solver.read(field, host); }});
  }
  return contents;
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
    const std::string difference = first_difference(*identity, identity_of(settings, problem, problem.steps));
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
