#include "app/io/storage/snapshot.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/common/words.hpp"
#include "app/io/storage/names.hpp"

namespace halox::app {

// Another program's file may have attributes of the same names.
std::optional<Description> recorded_identity(const FieldFileReader& file, const std::filesystem::path& path) {
  Description identity;
  try {
    nlohmann::json::parse(file.text("problem").value_or("")).get_to(identity);
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  if (!identity.contains("grid.cells") || !identity.contains("equation.type")) return std::nullopt;
  if (file.number("format") > format_with_traces_journal) {
    throw bad_input(path.string() + " was written by a newer halox; upgrade to read it");
  }
  return identity;
}

BlockAccess block_access(const Problem& problem, int rank, const IoHints& hints) {
  return {problem.decomposition.block(rank), problem.precision == Precision::single, hints};
}

FieldFileContents snapshot_contents(const Problem& problem, const BlockAccess& access,
                                    const std::vector<FieldView>& fields, Index step) {
  const Attributes attributes{.integers = {{"format", first_format}, {"step", step}},
                              .numbers = {{"time", problem.time_at(step)}},
                              .texts = {{"problem", nlohmann::json(problem.identity_at(step)).dump()}}};
  FieldFileContents contents{attributes, problem.mesh.grid.cells, access, {}};
  for (const FieldView& field : fields) contents.datasets.push_back({stored_name(field.name), field.read});
  return contents;
}

void check_reference_snapshot(const std::filesystem::path& path, const Place& place, const Problem& problem) {
  const auto refuse = [&](const std::string& fault) {
    place.refuse(fmt::format("{} {}; run with --set validate=null, or name another", path.string(), fault));
  };
  if (!std::filesystem::exists(path)) refuse("does not exist (a reference is relative to the run file)");
  const FieldFileReader file(path);
  if (std::optional<Description> identity = recorded_identity(file, path)) {
    if (problem.dt_is_estimate()) identity->erase("time.dt");
    const std::string difference = first_difference(*identity, problem.identity_at(problem.steps));
    if (!difference.empty()) refuse("was written for another problem: " + difference);
  }
  const auto last = static_cast<double>(problem.steps);
  const double step = problem.time.end && problem.dt_is_estimate() ? last : file.number("step").value_or(last);
  if (problem.time.tolerance ? step > last : step != last) {
    refuse(fmt::format("holds step {}, and this run ends at step {}", step, problem.steps));
  }

  std::vector<std::string> datasets = file.datasets();
  std::erase_if(datasets, [](const std::string& name) { return name.ends_with(traces_suffix); });
  if (datasets.empty()) refuse("holds no field, so it compares nothing");
  for (const std::string& dataset : datasets) {
    if (std::ranges::none_of(problem.fields,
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
