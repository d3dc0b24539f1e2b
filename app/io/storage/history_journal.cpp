#include "app/io/storage/history_journal.hpp"

#include <fstream>
#include <sstream>

#include "app/io/whole_file.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::app {

using nlohmann::json;

std::uint64_t checksum_of(std::string_view text, Index first) {
  std::uint64_t sum = 0;
  for (const char letter : text) sum += kernels::cell_hash(first++, static_cast<unsigned char>(letter));
  return sum;
}

json json_of(std::span<const Check> checks, const std::vector<FieldSettings>& fields) {
  json stored{{"fields", json::array()}, {"history", json::array()}};
  for (const FieldSettings& field : fields) stored["fields"].push_back(field.name);
  for (const Check& check : checks) stored["history"].push_back({check.step, check.changes});
  return stored;
}

std::vector<double> changes_in(const json& list, const json& names, const std::vector<FieldSettings>& fields) {
  std::vector<double> changes;
  for (const FieldSettings& field : fields) {
    const json& change = list.at(std::find(names.begin(), names.end(), field.name) - names.begin());
    changes.push_back(change.is_null() ? std::nan("") : change.get<double>());  // JSON writes NaN as null.
  }
  return changes;
}

std::vector<Check> checks_in(const json& stored, const std::vector<FieldSettings>& fields) {
  std::vector<Check> checks;
  for (const json& check : stored.at("history")) {
    checks.push_back({check.at(0).get<Index>(), changes_in(check.at(1), stored.at("fields"), fields)});
  }
  return checks;
}

JournalExtent append_to_journal(const Job& job, const std::filesystem::path& path, const JournalExtent& extent,
                                const std::vector<FieldSettings>& fields, std::span<const Check> checks) {
  const std::string line = json_of(checks, fields).dump() + "\n";
  job.on_leader([&] { append_after(path, extent.bytes, line); });
  return {extent.bytes + std::ssize(line), extent.checksum + checksum_of(line, extent.bytes)};
}

std::optional<std::vector<Check>> read_journal(const Job& job, const std::filesystem::path& path,
                                               const JournalExtent& extent, const std::vector<FieldSettings>& fields) {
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
    std::ranges::move(checks_in(json::parse(line), fields), std::back_inserter(checks));
  }
  return checks;
}

}  // namespace halox::app
