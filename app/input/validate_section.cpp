#include "app/input/validate_section.hpp"

#include <fmt/format.h>

#include "app/common/failure.hpp"
#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

std::vector<std::string> field_names(const Settings& settings) {
  std::vector<std::string> names;
  for (const FieldSettings& field : settings.fields) names.push_back(field.name);
  return names;
}

Reference read_summary(const Value& summary, Reference reference, const Settings& settings, InputErrors& errors) {
  const bool run_is_sound = errors.count() == 0;
  reference.problem = read_recorded_problem(summary);
  if (reference.problem) {
    if (!run_is_sound) return reference;
    // Under cells_per_rank the grid is not known yet; it is compared when it is.
    const std::string cells = settings.grid.per_rank ? (*reference.problem)["grid.cells"]
                                                     : extents_text(settings.grid.cells, settings.grid.axes);
    // So are the contents of datasets.
    if (const std::string mismatch = settings.datasets.empty() ? mismatch_of(reference, settings, cells) : "";
        !mismatch.empty()) {
      errors.add(reference.place, mismatch);
      return reference;
    }
  }
  read_expected_values(summary, field_names(settings), settings.output.probes, settings.output.integrals, reference);
  return reference;
}

std::optional<Reference> read_summary_file(const Value& key, const std::filesystem::path& path,
                                           const Settings& settings, const Reading& reading) {
  std::optional<std::string> bytes;
  try {
    bytes = reading.read(path);
  } catch (const Failure& failure) {
    key.complain(std::string(failure.what()) + " (a reference is relative to the run file)");
  }
  if (!bytes) return std::nullopt;
  const std::optional<Node> document = parse_file(*bytes, path.string(), reading.errors);
  if (!document) return std::nullopt;
  return read_summary({&*document, {document->origin}, reading.errors}, {key.place(), path.string()}, settings,
                      reading.errors);
}

void read_reference(const Value& key, const Settings& settings, const Reading& reading, ValidateSettings& validate) {
  if (key.is_map()) {
    validate.reference = read_summary(key, {key.place(), "the inline reference"}, settings, reading.errors);
    return;
  }
  const std::optional<std::filesystem::path> name = key.path();
  if (!name) return;
  const std::filesystem::path path = reading.file.path.parent_path() / *name;
  validate.reference_file = path;
  if (const std::string extension = lower_case(path.extension().string()); extension == ".h5" || extension == ".hdf5") {
    validate.snapshot = {path, key.place()};
  } else {
    validate.reference = read_summary_file(key, path, settings, reading);
  }
}

}  // namespace

std::string mismatch_of(const Reference& reference, const Settings& settings, const std::string& cells) {
  const std::string difference =
      reference.problem ? first_difference(*reference.problem, describe_run(settings, cells)) : "";
  if (difference.empty()) return "";
  return fmt::format(
      "{} was written for another problem: {}; run with --set validate=null, or write a new one with --write-reference",
      reference.source, difference);
}

ValidateSettings read_validate(const Value& section, const Settings& settings, Scope scope, const Reading& reading) {
  const std::size_t errors_before = section.errors();
  section.allow_keys({"reference", "exact", "serial", "tolerance"});
  ValidateSettings validate;
  validate.serial = section["serial"].boolean().value_or(false);
  validate.tolerance = section["tolerance"]
                           .number(scope, Sign::not_negative)
                           .value_or(settings.grid.precision == Precision::single ? 1e-5 : 1e-12);
  scope = scope.with_time();
  for (const Value& entry : section["exact"].entries(limits::fields)) {
    if (const auto field = field_number(entry, field_names(settings))) {
      validate.exact.emplace_back(*field, entry.formula(scope));
    }
  }
  if (section["exact"] && validate.exact.empty() && !settings.fields.empty() && section.errors() == errors_before) {
    section["exact"].complain("this compares nothing; give a formula for a field, as in {u: exp(-t)*sin(x)}");
  }
  read_reference(section["reference"], settings, reading, validate);
  const bool is_switched_off =
      section["serial"] || section.has_lost("reference") || section.has_lost("exact") || section.has_lost("serial");
  if (section["tolerance"] && !section["reference"] && !section["exact"] && !is_switched_off) {
    section["tolerance"].complain("nothing is compared without a reference, exact or serial; give one, or remove this");
  }
  const TimeSettings& time = settings.time;
  if (const auto steps = validate.reference ? validate.reference->steps : std::nullopt;
      steps && time.steps && steps != time.steps && !time.tolerance) {
    section["reference"].warn(
        fmt::format("it has {} steps and the run {}, so validation will fail", *steps, *time.steps));
  }
  return validate;
}

}  // namespace halox::app
