#include "app/storage/checkpoint.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/chunks.hpp"
#include "app/storage/names.hpp"
#include "app/storage/snapshot.hpp"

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

std::string checksum_of(const std::string& text) {
  std::uint64_t sum = 0;
  for (Index n = 0; n < std::ssize(text); ++n) sum += kernels::cell_hash(n, static_cast<unsigned char>(text[n]));
  return fmt::format("{:016x}", sum);
}

/// JSON writes NaN as null.
std::vector<double> changes_in(const json& list, std::size_t fields) {
  std::vector<double> changes;
  for (std::size_t n = 0; n < fields; ++n) {
    changes.push_back(list.at(n).is_null() ? std::nan("") : list.at(n).get<double>());
  }
  return changes;
}

json json_of(const CheckpointState& state) {
  json history = json::array();
  for (const Check& check : state.course.history) history.push_back({check.step, check.changes});
  return {{"cells", state.cells},
          {"cells_per_rank", state.cells_per_rank ? json(*state.cells_per_rank) : json()},
          {"run_had_ended", state.run_had_ended},
          {"step", state.course.step},
          {"fields", state.fields},
          {"changes", state.course.changes},
          {"history", history},
          {"checksums", state.checksums}};
}

CheckpointState state_in(const json& stored, Description identity) {
  CheckpointState state{std::move(identity), stored.at("cells").get<Index3>()};
  if (!stored.at("cells_per_rank").is_null()) state.cells_per_rank = stored.at("cells_per_rank").get<Index3>();
  stored.at("run_had_ended").get_to(state.run_had_ended);
  stored.at("step").get_to(state.course.step);
  stored.at("fields").get_to(state.fields);
  stored.at("checksums").get_to(state.checksums);
  state.course.changes = changes_in(stored.at("changes"), state.fields.size());
  for (const json& check : stored.at("history")) {
    state.course.history.push_back({check.at(0).get<Index>(), changes_in(check.at(1), state.fields.size())});
  }
  return state;
}

[[noreturn]] void refuse_as_damaged(const std::filesystem::path& path, const std::string& fault) {
  throw bad_input(
      fmt::format("{} is damaged: {}; restore it from a copy, or start afresh with --overwrite and without --restart",
                  path.string(), fault));
}

/// Reads this rank's block of every array, hands each chunk to `use`, and returns the first dataset whose checksum
/// over all ranks is wrong. Collective.
std::optional<std::string> read_and_verify(const Run& run, const CheckpointState& state,
                                           const std::filesystem::path& path,
                                           const std::function<void(const StoredArray&, const View<double>&)>& use) {
  const std::vector<StoredArray> arrays = arrays_of(run);
  const bool single = run.settings.grid.precision == Precision::single;
  std::vector<std::uint64_t> sums(arrays.size());
  run.job.together([&] {
    const FieldFileReader file(path);
    std::vector<double> cells;
    for (std::size_t n = 0; n < arrays.size(); ++n) {
      for_each_chunk(run.problem.decomposition.block(run.job.rank()), [&](const Box& chunk) {
        cells.resize(chunk.volume());
        const View<double> host{cells.data(), ArrayShape::dense(chunk)};
        file.read(arrays[n].dataset, host);
        for_each_cell(chunk, [&](const Index3& cell) {
          const Index number = kernels::cell_number(cell, state.cells);
          sums[n] += (single ? kernels::Fingerprint::of(static_cast<float>(host[cell]), number)
                             : kernels::Fingerprint::of(host[cell], number))
                         .checksum;
        });
        if (use) use(arrays[n], host);
      });
    }
  });
  run.job.add_up(std::span(sums));
  for (std::size_t n = 0; n < arrays.size(); ++n) {
    const auto expected = state.checksums.find(arrays[n].dataset);
    if (expected == state.checksums.end() || expected->second != sums[n]) return arrays[n].dataset;
  }
  return std::nullopt;
}

}  // namespace

CheckpointState read_checkpoint_state(const std::filesystem::path& path) {
  const FieldFileReader file(path);
  const std::optional<Description> identity = recorded_identity(file, path);
  const std::string state = file.text("state").value_or("");
  if (!identity || file.text("state_checksum") != checksum_of(file.text("problem").value_or("") + state)) {
    refuse_as_damaged(path, "its record of the run is missing or fails its checksum");
  }
  try {
    return state_in(json::parse(state), *identity);
  } catch (const json::exception& error) {
    refuse_as_damaged(path, error.what());
  }
}

void write_checkpoint(const Run& run, Solver& solver, const Course& course, const std::filesystem::path& path) {
  const Settings& settings = run.settings;
  CheckpointState state{{},
                        run.problem.mesh.grid.cells,
                        settings.grid.cells_per_rank(),
                        course.converged || course.step == run.problem.steps,
                        course};
  for (const FieldSettings& field : settings.fields) state.fields.push_back(field.name);

  FieldFileContents contents = snapshot_contents(run, solver, course.step);
  contents.datasets.clear();
  for (const StoredArray& array : arrays_of(run)) {
    state.checksums[array.dataset] = solver.checksum(array.field, array.level);
    contents.datasets.push_back(
        {array.dataset, [&solver, array](const View<double>& host) { solver.read(array.field, host, array.level); }});
  }
  std::map<std::string, std::string>& texts = contents.attributes.texts;
  texts["state"] = json_of(state).dump();
  texts["state_checksum"] = checksum_of(texts["problem"] + texts["state"]);

  // Some MPI-IO layers do not report a short write.
  store(run.job, path, contents, [&](const std::filesystem::path& draft) {
    try {
      run.job.on_leader([&] { read_checkpoint_state(draft); });
      if (!read_and_verify(run, state, draft, {})) return;
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the message below says it better.
    }
    throw Failure(Status::failed,
                  "the new checkpoint does not read back as it was written; check the disk's space and quota. " +
                      path.string() + " is as it was");
  });
}

Course restore_checkpoint(const Run& run, Solver& solver, const CheckpointState& state,
                          const std::filesystem::path& path) {
  const auto load = [&](const StoredArray& array, const View<double>& host) {
    solver.write(array.field, host, array.level);
  };
  if (const std::optional<std::string> dataset = read_and_verify(run, state, path, load)) {
    refuse_as_damaged(path, *dataset + " fails its checksum");
  }

  // The run file may list the same fields in another order.
  const auto reordered = [&](const std::vector<double>& changes) {
    std::vector<double> in_order;
    for (const FieldSettings& field : run.settings.fields) {
      in_order.push_back(changes.at(std::ranges::find(state.fields, field.name) - state.fields.begin()));
    }
    return in_order;
  };
  Course course{state.course.step, reordered(state.course.changes)};
  for (const Check& check : state.course.history) course.history.push_back({check.step, reordered(check.changes)});
  course.converged = has_converged(run, course);
  return course;
}

}  // namespace halox::app
