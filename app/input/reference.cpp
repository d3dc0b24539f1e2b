#include "app/input/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

std::optional<std::uint64_t> read_checksum(const Value& value) {
  const std::optional<std::string> text = value.text();
  if (!text) return std::nullopt;
  std::uint64_t checksum = 0;
  const char* end = text->data() + text->size();
  if (text->size() == 16 && std::from_chars(text->data(), end, checksum, 16).ptr == end) return checksum;
  value.complain("expected 16 hexadecimal digits, not " + in_quotes(*text));
  return std::nullopt;
}

ExpectedField read_field(const Value& entry, std::size_t field, const std::vector<Probe>& probes) {
  entry.allow_keys({"min", "max", "mean", "rms", "change", "probes", "checksum", "residual"});
  ExpectedField expected{field,
                         entry["min"].number({}),
                         entry["max"].number({}),
                         entry["mean"].number({}),
                         entry["rms"].number({}),
                         entry["change"].number({}),
                         entry["residual"].number({})};
  for (const Value& probe : entry["probes"].items(limits::probes)) {
    const std::size_t n = expected.probes.size();
    expected.probes.push_back({n < probes.size() ? probes[n].cell : Index3{}, probe.number({}).value_or(0)});
  }
  if (entry["probes"].is_list() && expected.probes.size() != probes.size()) {
    entry["probes"].complain(fmt::format("has {} and output.probes has {}; give one for each",
                                         counted(std::ssize(expected.probes), "value"),
                                         counted(std::ssize(probes), "cell")));
  }
  expected.checksum = read_checksum(entry["checksum"]);
  return expected;
}

void read_expected_integrals(const Value& section, std::optional<Index> step,
                             const std::vector<NamedFormula>& integrals, Reference& reference) {
  for (const Value& entry : section.entries(limits::integrals)) {
    const auto found = std::ranges::find(integrals, entry.key(), &NamedFormula::name);
    if (found == integrals.end()) {
      entry.complain("the run has no such integral; add it to output.integrals, or remove it here");
    } else if (const std::optional<double> value = entry.number({})) {
      reference.integrals.push_back({step, static_cast<std::size_t>(found - integrals.begin()), *value});
    }
  }
}

bool compares_something(const ExpectedField& field) {
  return field.min || field.max || field.mean || field.rms || field.change || field.residual || field.checksum ||
         !field.probes.empty();
}

}  // namespace

std::optional<std::size_t> field_number(const Value& entry, const std::vector<std::string>& field_names) {
  const auto found = std::ranges::find(field_names, entry.key());
  if (found != field_names.end()) return found - field_names.begin();
  if (!field_names.empty()) entry.complain("the run has no such field; " + suggestion(entry.key(), field_names));
  return std::nullopt;
}

std::optional<Description> read_recorded_problem(const Value& summary) {
  if (summary["format"].integer(1, limits::steps) > reference_format) {
    summary["format"].complain("a newer halox wrote this reference; upgrade, or write it again with --write-reference");
  }
  if (!summary["problem"]) return std::nullopt;
  Description problem;
  for (const Value& entry : summary["problem"].entries(limits::values)) {
    problem[entry.key()] = entry.text().value_or("");
  }
  return problem;
}

void read_expected_values(const Value& summary, const std::vector<std::string>& field_names,
                          const std::vector<Probe>& probes, const std::vector<NamedFormula>& integrals,
                          Reference& reference) {
  const std::size_t errors_before = summary.errors();
  const bool is_a_whole_report = summary["glups"] && summary["run_file"];
  if (!is_a_whole_report) summary.allow_keys({"fields", "integrals", "steps", "time", "history", "problem", "format"});
  reference.steps = summary["steps"].integer(0, limits::steps);
  reference.time = summary["time"].number({});
  for (const Value& entry : summary["fields"].entries(limits::fields)) {
    if (const auto field = field_number(entry, field_names)) {
      reference.fields.push_back(read_field(entry, *field, probes));
    }
  }
  read_expected_integrals(summary["integrals"], std::nullopt, integrals, reference);
  for (const Value& check : summary["history"].items(limits::values)) {
    check.allow_keys({"step", "change", "integrals"});
    const Value step = check.required("step", "100");
    const std::optional<Index> number = step.integer(1, limits::steps);
    read_expected_integrals(check["integrals"], number, integrals, reference);
    const Value changes = check["integrals"] ? check["change"] : check.required("change", "{u: 0.02}");
    for (const Value& entry : changes.entries(limits::fields)) {
      const std::optional<std::size_t> field = field_number(entry, field_names);
      const std::optional<double> change = entry.number({});
      if (number && field && change) reference.history.push_back({*number, *field, *change, step.place()});
    }
  }
  if (summary.errors() == errors_before && !field_names.empty() && !reference.steps && !reference.time &&
      reference.history.empty() && reference.integrals.empty() &&
      std::ranges::none_of(reference.fields, compares_something)) {
    summary.complain(
        "this reference compares nothing; give steps, fields or history, or make one with --write-reference");
  }
}

}  // namespace halox::app
