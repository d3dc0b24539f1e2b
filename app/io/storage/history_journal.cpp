#include "app/io/storage/history_journal.hpp"

#include <fstream>
#include <sstream>

#include "app/io/whole_file.hpp"

namespace halox::app {

using nlohmann::json;

namespace {

/// JSON writes NaN as null.
double number_in(const json& value) { return value.is_null() ? std::nan("") : value.get<double>(); }

}  // namespace

json json_of(std::span<const Check> checks, const Problem& problem) {
  json stored{{"fields", json::array()}, {"history", json::array()}};
  for (const FieldSettings& field : problem.fields) stored["fields"].push_back(field.name);
  for (const NamedFormula& integral : problem.integrals) stored["integrals"].push_back(integral.formula.canonical);
  for (const Check& check : checks) {
    json entry{check.step, check.changes};
    for (const std::optional<Integral>& integral : check.integrals) {
      entry.push_back(integral ? json{integral->value, integral->magnitude} : json());
    }
    stored["history"].push_back(entry);
  }
  return stored;
}

std::vector<double> changes_in(const json& list, const json& names, const std::vector<FieldSettings>& fields) {
  std::vector<double> changes;
  for (const FieldSettings& field : fields) {
    changes.push_back(number_in(list.at(std::find(names.begin(), names.end(), field.name) - names.begin())));
  }
  return changes;
}

std::vector<Check> checks_in(const json& stored, const Problem& problem) {
  std::vector<Check> checks;
  const json formulas = stored.value("integrals", json::array());
  for (const json& check : stored.at("history")) {
    checks.push_back({check.at(0).get<Index>(), changes_in(check.at(1), stored.at("fields"), problem.fields)});
    for (const NamedFormula& integral : problem.integrals) {
      const auto formula = std::find(formulas.begin(), formulas.end(), integral.formula.canonical);
      const json sums = formula == formulas.end() ? json() : check.at(2 + (formula - formulas.begin()));
      checks.back().integrals.push_back(
          sums.is_null() ? std::nullopt : std::optional(Integral{number_in(sums.at(0)), number_in(sums.at(1))}));
    }
  }
  return checks;
}

JournalExtent append_to_journal(const Job& job, const std::filesystem::path& path, const JournalExtent& extent,
                                const Problem& problem, std::span<const Check> checks) {
  const std::string line = json_of(checks, problem).dump() + "\n";
  job.on_leader([&] { append_after(path, extent.bytes, line); });
  return {extent.bytes + std::ssize(line), extent.checksum + checksum_of(line, extent.bytes)};
}

std::optional<std::vector<Check>> read_journal(const Job& job, const std::filesystem::path& path,
                                               const JournalExtent& extent, const Problem& problem) {
  std::string text;
  job.on_leader([&] {
    text.resize(extent.bytes);
    std::ifstream(path, std::ios::binary).read(text.data(), extent.bytes);
  });
  text = detail::broadcast(job.world(), text, 0);
  if (checksum_of(text) != extent.checksum) return std::nullopt;
  std::vector<Check> checks;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::ranges::move(checks_in(json::parse(line), problem), std::back_inserter(checks));
  }
  return checks;
}

}  // namespace halox::app
