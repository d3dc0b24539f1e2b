#include "app/input/output_section.hpp"

#include <fmt/format.h>

#include "app/common/build_options.hpp"
#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/input/field_names.hpp"

namespace halox::app {
namespace {

std::map<std::string, std::string> read_hints(const Value& section) {
  std::map<std::string, std::string> hints;
  for (const Value& entry : section.entries(limits::hints)) {
    const std::optional<std::string> value = entry.text();
    if (!value) continue;
    const auto fits = [](const std::string& text, std::size_t room) {
      return !text.empty() && text.size() < room && std::ranges::none_of(text, is_control);
    };
    if (!fits(entry.key(), MPI_MAX_INFO_KEY) || !fits(*value, MPI_MAX_INFO_VAL)) {
      entry.complain(fmt::format("this MPI takes a hint's name of 1 to {} bytes and a value of 1 to {}, on one line",
                                 MPI_MAX_INFO_KEY - 1, MPI_MAX_INFO_VAL - 1));
    }
    // MPI-IO divides by these, unchecked.
    const bool is_a_count = entry.key() == "cb_nodes" || entry.key() == "cb_buffer_size";
    hints[entry.key()] =
        is_a_count ? std::to_string(entry.integer(1, std::numeric_limits<int>::max()).value_or(1)) : *value;
  }
  return hints;
}

std::optional<Plane> read_slice(const Value& section, int axes) {
  if (!section) return std::nullopt;
  const std::size_t errors_before = section.errors();
  section.allow_keys({"x", "y", "z"});
  std::vector<Plane> planes;
  for (int axis = 0; axis < 3; ++axis) {
    const Value index = section[std::string(1, axis_names[axis])];
    if (index) planes.push_back({axis, index.integer(0, limits::cells).value_or(0), index.place()});
  }
  if (section.errors() > errors_before) return std::nullopt;
  if (planes.size() != 1) {
    section.complain("give one axis and a cell's index along it, as in {y: 12}");
  } else if (axes == 1 || axes == 2) {
    section.complain(fmt::format("a picture shows the whole of a grid with {}; remove this key",
                                 axes == 1 ? "one axis" : "two axes"));
  }
  return section.errors() > errors_before ? std::nullopt : std::optional(planes.front());
}

std::vector<NamedFormula> read_integrals(const Value& section, const Scope& scope) {
  std::vector<NamedFormula> integrals;
  for (const Value& entry : section.entries(limits::integrals)) {
    if (!is_field_name(entry.key())) {
      entry.complain(
          fmt::format("an integral's name is one line of printable text, of 1 to {} bytes", limits::name_length));
    }
    integrals.push_back({entry.key(), entry.formula(scope)});
  }
  return integrals;
}

}  // namespace

Probe read_cell(const Value& list, int axes) {
  Probe probe{{}, list.place()};
  int axis = 0;
  for (const Value& index : list.per_axis(axes)) probe.cell[axis++] = index.integer(0, limits::cells).value_or(0);
  return probe;
}

OutputSettings read_output(const Value& section, const Scope& scope, const std::vector<FieldSettings>& fields) {
  const int axes = scope.axes_known ? scope.axes : 0;
  section.allow_keys(
      {"directory", "every", "images", "slice", "checkpoint_every", "probes", "receivers", "integrals", "hints"});
  OutputSettings output;
  output.directory = section["directory"].path().value_or("");
  output.every = section["every"].integer(1, limits::steps);
  output.checkpoint_every = section["checkpoint_every"].integer(1, limits::steps);
  output.images = section["images"].boolean().value_or(false);
  if (!output.directory.empty() && !why_no_hdf5().empty()) section["directory"].complain(why_no_hdf5());
  if (!output.directory.empty() && output.images && !why_no_png().empty()) section["images"].complain(why_no_png());
  for (const FieldSettings& field : fields) {
    if (!output.images || fits_in_a_picture_name(field.name)) continue;
    section["images"].complain("the name " + in_quotes(field.name) +
                               " is too long for a file's, with its / \\ : % spelt out; shorten it");
  }
  output.slice = read_slice(section["slice"].unless_auto(), axes);
  if (output.slice && !output.images) section["slice"].warn("no picture is drawn without output.images: true");
  output.hints = read_hints(section["hints"]);
  for (const Value& probe : section["probes"].items(limits::probes)) output.probes.push_back(read_cell(probe, axes));
  for (const Value& cell : section["receivers"].items(limits::receivers)) {
    output.receivers.push_back(read_cell(cell, axes));
  }
  output.integrals = read_integrals(section["integrals"], scope);
  if (section["directory"] || section.has_lost("directory")) return output;
  if (output.every || output.checkpoint_every || output.images) {
    section.complain("nothing is written without output.directory; give one, or remove the keys that ask for files");
  } else if (!output.receivers.empty()) {
    section.warn("nothing is written without output.directory");
  }
  return output;
}

void check_named_cells(const Settings& settings, const Index3& cells, InputErrors& errors) {
  const int axes = settings.grid.axes;
  if (const std::optional<Plane>& slice = settings.output.slice; slice && slice->index >= cells[slice->axis]) {
    errors.add(slice->place, fmt::format("plane {} is outside the {} grid; indices count from 0", slice->index,
                                         extents_text(cells, axes)));
  }
  const auto check = [&](const Probe& probe) {
    if (Box{{}, cells}.contains(probe.cell)) return;
    errors.add(probe.place, fmt::format("cell {} is outside the {} grid; indices count from 0",
                                        cell_text(probe.cell, axes), extents_text(cells, axes)));
  };
  std::ranges::for_each(settings.output.probes, check);
  std::ranges::for_each(settings.output.receivers, check);
  std::ranges::for_each(settings.sources, check, &SourceSettings::at);
}

}  // namespace halox::app
