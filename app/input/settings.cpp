// Reads a run file, section by section.
#include "app/input/settings.hpp"

#include <fmt/format.h>

#include "app/common/build_options.hpp"
#include "app/common/failure.hpp"
#include "app/common/limits.hpp"
#include "app/common/words.hpp"
#include "app/expression/tokens.hpp"
#include "app/input/boundary.hpp"
#include "app/input/field_names.hpp"
#include "app/input/override.hpp"
#include "app/input/validate_section.hpp"

namespace halox::app {
namespace {

template <class Number>
std::array<Number, 3> padded(const std::vector<Number>& per_axis, Number rest) {
  std::array<Number, 3> all{rest, rest, rest};
  std::ranges::copy(per_axis, all.begin());
  return all;
}

Parameters read_parameters(const Value& section) {
  Parameters parameters;
  for (const Value& entry : section.entries(limits::parameters)) {
    const std::string& name = entry.key();
    if (is_built_in(name) || name == "auto") {
      entry.complain(fmt::format("{0} is built in; call the parameter something else, such as {0}0", name));
    } else if (!is_name(name) || std::ssize(name) > limits::name_length) {
      entry.complain(
          fmt::format("a parameter's name is a letter and then letters, digits or _, {} at most", limits::name_length));
    } else {
      const double value = entry.number({&parameters}).value_or(1);
      parameters.values[name] = value;
    }
  }
  return parameters;
}

/// Of those given by --set, since a sweep over a misspelt one would repeat a run without a word.
void warn_of_unused(const Parameters& parameters, const Value& section) {
  const std::vector<std::string> used(parameters.used.begin(), parameters.used.end());
  for (const Value& entry : section.entries(limits::parameters)) {
    if (entry.place().origin.line > 0 || parameters.used.contains(entry.key())) continue;
    const bool is_a_typo = !nearest(entry.key(), used).empty();
    entry.warn("no formula uses this parameter" + (is_a_typo ? "; " + suggestion(entry.key(), used) : ""));
  }
}

/// Returns false if the number of axes is not known, since then little else can be judged.
bool read_grid(const Value& section, const Scope& scope, GridSettings& grid) {
  section.allow_keys({"cells", "cells_per_rank", "length", "origin", "precision"});
  if (section["precision"].choice({"double", "single"}) == "single") grid.precision = Precision::single;
  grid.per_rank = static_cast<bool>(section["cells_per_rank"]);
  const Value cells = grid.per_rank ? section["cells_per_rank"] : section.required("cells", "[64, 64, 64]");
  if (grid.per_rank && section["cells"]) {
    cells.complain("give cells or cells_per_rank, not both (--set grid.cells=null removes one)");
  }
  grid.cells_place = cells.place();
  const std::vector<Index> extents = cells.extents(0);
  if (extents.empty()) return false;
  grid.axes = static_cast<int>(extents.size());
  grid.cells = padded<Index>(extents, 1);

  const auto numbers = [&](const Value& list, Sign sign, double rest) {
    std::vector<double> found;
    for (const Value& item : list.per_axis(grid.axes)) found.push_back(item.number(scope, sign).value_or(rest));
    return padded(found, rest);
  };
  if (section["length"]) grid.length = numbers(section["length"], Sign::positive, 1);
  grid.origin = numbers(section["origin"], Sign::any, 0);
  return true;
}

std::vector<FieldSettings> read_fields(const Value& section, const Scope& scope,
                                       const std::optional<EquationSettings>& equation) {
  const std::size_t errors_before = section.errors();
  std::vector<FieldSettings> fields;
  for (const Value& entry : section.entries(limits::fields)) {
    const std::string& name = entry.key();
    if (!is_field_name(name)) {
      entry.complain(
          fmt::format("a field's name is one line of printable text, of 1 to {} bytes", limits::name_length));
    }
    entry.allow_keys({"initial", "rate"});
    fields.push_back({name, entry["initial"].formula(scope)});
    if (!equation || equation->fields_have_a_rate) {
      fields.back().rate = entry["rate"].formula(scope);
    } else if (entry["rate"]) {
      entry["rate"].complain(equation->type + " does not use this key; remove it");
    }
  }
  if (section && fields.empty() && section.errors() == errors_before) {
    section.complain("give at least one field, as in {u: {initial: 0}}");
  }
  return fields;
}

TimeSettings read_time(const Value& section, const Scope& scope, const std::optional<EquationSettings>& equation) {
  section.allow_keys({"steps", "end", "dt", "check_every", "tolerance"});
  TimeSettings time;
  time.steps = (section["end"] ? section["steps"] : section.required("steps", "100")).integer(0, limits::steps);
  time.end = section["end"].number(scope, Sign::not_negative);
  if (section["steps"] && section["end"]) {
    section["end"].complain("give steps or end, not both (--set time.steps=null or time.end=null removes one)");
  }
  time.dt = section["dt"].unless_auto().number(scope, Sign::positive);
  time.check_every = section["check_every"].integer(1, limits::steps).value_or(time.check_every);
  time.tolerance = section["tolerance"].number(scope, Sign::positive);
  if (equation && !equation->has_time_step) {
    const std::string no_time = equation->type + " has no time step; ";
    if (time.dt) section["dt"].complain(no_time + "remove this key");
    if (time.end) section["end"].complain(no_time + "give time.steps instead");
  }
  time.dt_place = section["dt"].place();
  time.end_place = section["end"].place();
  return time;
}

std::optional<int> small_integer(const Value& value, Index least, Index most) {
  const std::optional<Index> number = value.unless_auto().integer(least, most);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

ParallelSettings read_parallel(const Value& section, int axes) {
  section.allow_keys({"backend", "devices", "process_grid", "placement", "threads", "simd", "tile"});
  ParallelSettings parallel;
  if (const auto backend = section["backend"].choice({"auto", "cpu", "cuda"}); backend && backend != "auto") {
    parallel.resources.backend = backend == "cpu" ? BackendKind::cpu : BackendKind::cuda;
  }
  const Value devices = section["devices"].unless_auto();
  for (const Value& device : devices.items(limits::threads)) {
    parallel.resources.devices.push_back(static_cast<int>(device.integer(0, limits::threads).value_or(0)));
  }
  if (devices.is_list() && parallel.resources.devices.empty()) devices.complain("list at least one GPU, or write auto");
  if (const auto parts = section["process_grid"].unless_auto().extents(axes); !parts.empty()) {
    parallel.process_grid = padded<Index>(parts, 1);
  }
  parallel.process_grid_place = section["process_grid"].place();
  parallel.compact_nodes = section["placement"].choice({"auto", "linear"}) != "linear";
  parallel.resources.threads = small_integer(section["threads"], 1, limits::threads);
  parallel.resources.instruction_set =
      section["simd"].unless_auto().choice({"avx512", "avx2", "baseline", "auto"}).value_or("");
  if (const auto tile = section["tile"].unless_auto().extents(2); !tile.empty()) parallel.tile = {tile[0], tile[1]};
  return parallel;
}

ExchangeSettings read_exchange(const Value& section, const Scope& scope) {
  section.allow_keys({"method", "buffers", "trial", "overlap", "graph", "depth", "timeout"});
  ExchangeSettings exchange;
  Options& options = exchange.options;
  std::vector<std::string> methods = all_method_names();
  methods.insert(methods.begin(), "auto");
  options.method = section["method"].choice(methods).value_or("auto");
  if (const auto buffers = section["buffers"].choice({"auto", "device", "host"}); buffers && buffers != "auto") {
    options.buffers = buffers == "device" ? Buffers::device : Buffers::host;
  }
  options.trial = section["trial"].boolean().value_or(options.trial);
  options.timeout = section["timeout"].number(scope, Sign::positive).value_or(options.timeout);
  exchange.overlap = section["overlap"].unless_auto().boolean();
  exchange.graph = section["graph"].unless_auto().boolean().value_or(false);
  exchange.depth = small_integer(section["depth"], 1, limits::depth);
  return exchange;
}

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

OutputSettings read_output(const Value& section, int axes, const std::vector<FieldSettings>& fields) {
  section.allow_keys({"directory", "every", "images", "slice", "checkpoint_every", "probes", "hints"});
  OutputSettings output;
  output.directory = section["directory"].path().value_or("");
  output.every = section["every"].integer(1, limits::steps);
  output.checkpoint_every = section["checkpoint_every"].integer(1, limits::steps);
  output.images = section["images"].boolean().value_or(false);
  if (!output.directory.empty() && !why_no_hdf5().empty()) section["directory"].complain(why_no_hdf5());
  if (!output.directory.empty() && output.images && !why_no_png().empty()) section["images"].complain(why_no_png());
  if (output.directory.empty() && (output.every || output.checkpoint_every || output.images)) {
    section.warn("nothing is written without output.directory");
  }
  for (const FieldSettings& field : fields) {
    if (!output.images || fits_in_a_picture_name(field.name)) continue;
    section["images"].complain("the name " + in_quotes(field.name) +
                               " is too long for a file's, with its / \\ : % spelt out; shorten it");
  }
  output.slice = read_slice(section["slice"].unless_auto(), axes);
  if (output.slice && !output.images) section["slice"].warn("no picture is drawn without output.images: true");
  output.hints = read_hints(section["hints"]);
  for (const Value& probe : section["probes"].items(limits::probes)) {
    std::vector<Index> cell;
    for (const Value& index : probe.per_axis(axes)) cell.push_back(index.integer(0, limits::cells).value_or(0));
    output.probes.push_back({padded<Index>(cell, 0), probe.place()});
  }
  return output;
}

Node read_document(const RunFile& file, const FileReader& read, InputErrors& errors) {
  std::optional<Node> document = parse_file(read(file.path).value_or(""), file.path.string(), errors);
  if (document && document->kind != Node::Kind::map) {
    errors.add({document->origin},
               "a run file is a YAML map with grid, equation, fields and time; see inputs/heat3d.yaml");
    document.reset();
  }
  if (!document) errors.raise();
  for (const std::string& assignment : file.overrides) apply_override(*document, assignment, errors);
  return std::move(*document);
}

}  // namespace

void check_output_cells(const OutputSettings& output, const Index3& cells, int axes, InputErrors& errors) {
  if (const std::optional<Plane>& slice = output.slice; slice && slice->index >= cells[slice->axis]) {
    errors.add(slice->place, fmt::format("plane {} is outside the {} grid; indices count from 0", slice->index,
                                         extents_text(cells, axes)));
  }
  for (const Probe& probe : output.probes) {
    if (Box{{}, cells}.contains(probe.cell)) continue;
    errors.add(probe.place, fmt::format("cell {} is outside the {} grid; indices count from 0",
                                        cell_text(probe.cell, axes), extents_text(cells, axes)));
  }
}

RunPaths paths_of(const Settings& settings) {
  return {settings.output.directory, settings.validate.reference_file, settings.validate.snapshot.has_value()};
}

RunPaths read_paths_alone(const RunFile& file, const FileReader& read) {
  InputErrors passed_over;
  const Node document = read_document(file, read, passed_over);
  const Value root(&document, {document.origin}, passed_over);
  const std::optional<std::filesystem::path> reference = root["validate"]["reference"].path();
  return {root["output"]["directory"].path().value_or(""), reference ? file.path.parent_path() / *reference : ""};
}

Settings read_settings(const RunFile& file, const FileReader& read, const FurtherChecks& check_further) {
  InputErrors errors;
  Settings settings;
  settings.document = read_document(file, read, errors);
  const Value root(&settings.document, {settings.document.origin}, errors);
  root.allow_keys({"grid", "equation", "fields", "time", "name", "parameters", "boundary", "parallel", "exchange",
                   "output", "validate"});
  settings.name = root["name"].text().value_or(file.path.stem().string());

  const std::size_t errors_before = errors.count();
  Parameters parameters = read_parameters(root["parameters"]);
  Scope scope{&parameters};
  scope.axes_known = read_grid(root.required("grid", "{cells: [64, 64, 64]}"), scope, settings.grid);
  scope.axes = settings.grid.axes;
  const std::optional<EquationSettings> equation = read_equation(root.required("equation", "{type: heat}"), scope);
  if (equation) settings.equation = *equation;
  settings.boundary = read_boundary(root["boundary"], scope);
  settings.time = read_time(root.required("time", "{steps: 100}"), scope, equation);
  const bool can_be_posed = errors.count() == errors_before && scope.axes_known && equation && root["time"];

  const int axes = scope.axes_known ? settings.grid.axes : 0;
  settings.fields = read_fields(root.required("fields", "{u: {initial: 0}}"), scope, equation);
  settings.parallel = read_parallel(root["parallel"], axes);
  settings.exchange = read_exchange(root["exchange"], scope);
  settings.output = read_output(root["output"], axes, settings.fields);
  settings.validate = read_validate(root["validate"], settings, scope, {file, read, errors});
  if (scope.axes_known && !settings.grid.per_rank) {
    check_output_cells(settings.output, settings.grid.cells, axes, errors);
  }
  warn_of_unused(parameters, root["parameters"]);

  if (errors.count() > 0 && can_be_posed && check_further) check_further(settings, errors);
  errors.raise();
  settings.warnings = errors.warnings();
  return settings;
}

}  // namespace halox::app
