#include "app/input/validate_section.hpp"

#include <fmt/format.h>

#include "app/failure.hpp"
#include "app/input/limits.hpp"
#include "app/words.hpp"

namespace halox::app {
namespace {

std::vector<std::string> field_names(const Settings& settings) {
  std::vector<std::string> names;
  for (const FieldSettings& field : settings.fields) names.push_back(field.name);
  return names;
}

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return !b.empty() && weakly_canonical(absolute(a), ignored) == weakly_canonical(absolute(b), ignored);
}

Reference read_summary(const Value& summary, Reference reference, const Settings& settings, Mistakes& mistakes) {
  const bool run_is_sound = mistakes.count() == 0;
  reference.problem = read_recorded_problem(summary);
  if (reference.problem) {
    if (!run_is_sound) return reference;
    // Under cells_per_rank the grid is not known yet; it is compared when it is.
    const std::string cells = settings.grid.per_rank ? (*reference.problem)["grid.cells"]
                                                     : extents_text(settings.grid.cells, settings.grid.axes);
    if (const std::string mismatch = mismatch_of(reference, settings, cells); !mismatch.empty()) {
      mistakes.add(reference.place, mismatch);
      return reference;
    }
  }
  read_expected_values(summary, field_names(settings), settings.output.probes.size(), reference);
  return reference;
}

std::optional<Reference> read_reference(const Value& value, const Settings& settings, const Reading& reading) {
  if (value.is_map()) return read_summary(value, {value.place(), "the inline reference"}, settings, reading.mistakes);
  const std::optional<std::string> name = value.text();
  if (!name) return std::nullopt;
  const std::filesystem::path path = reading.file.path.parent_path() / *name;
  if (same_file(path, reading.file.reference_to_write)) return std::nullopt;
  try {
    const Origin origin = Origin::of(path.string());
    Node document = parse_document(reading.read(path), origin.at(1), reading.mistakes);
    if (document.kind == Node::Kind::empty) document = {Node::Kind::map, origin};
    return read_summary({&document, {document.origin}, reading.mistakes}, {value.place(), path.string()}, settings,
                        reading.mistakes);
  } catch (const Failure& failure) {
    value.complain(std::string(failure.what()) + " (a reference is relative to the run file)");
    return std::nullopt;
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
  const std::size_t mistakes_before = section.mistakes();
  section.allow_keys({"reference", "exact", "serial", "tolerance"});
  ValidateSettings validate;
  validate.serial = section["serial"].boolean().value_or(false);
  validate.tolerance = section["tolerance"]
                           .number(scope, Sign::not_negative)
                           .value_or(settings.grid.precision == Precision::single ? 1e-5 : 1e-12);
  scope.has_time = true;
  for (const Value& entry : section["exact"].entries(limits::fields)) {
    if (const auto field = field_number(entry, field_names(settings)))
      validate.exact.emplace_back(*field, entry.formula(scope));
  }
  if (section["exact"] && validate.exact.empty() && !settings.fields.empty() && section.mistakes() == mistakes_before) {
    section["exact"].complain("this compares nothing; give a formula for a field, as in {u: exp(-t)*sin(x)}");
  }
  const Value reference = section["reference"];
  const std::filesystem::path name = reference.is_map() ? "" : reference.text().value_or("");
  if (const std::string extension = lower_case(name.extension().string()); extension == ".h5" || extension == ".hdf5") {
    validate.snapshot = {reading.file.path.parent_path() / name, reference.place()};
  } else {
    validate.reference = read_reference(reference, settings, reading);
  }
  return validate;
}

}  // namespace halox::app
