#include "app/io/bench/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iomanip>
#include <sstream>

#include "app/common/numbers.hpp"
#include "app/common/words.hpp"

namespace halox::app {
namespace {

constexpr std::array columns{
    "name",       "date",        "ranks",   "backend",     "measurement",  "method",     "buffers",
    "block",      "fields",      "width",   "corners",     "precision",    "first_rank", "second_rank",
    "first_host", "second_host", "seconds", "seconds_low", "seconds_high", "bytes",      "bytes_per_second",
    "glups",      "reason"};

/// Whether a spreadsheet would take it for a formula, a number, a date or a truth value, in quotes or not.
bool would_be_converted(const std::string& name) {
  const std::string lower = lower_case(name);
  const auto first = static_cast<unsigned char>(lower.empty() ? 'a' : lower[0]);
  if ((first < 'a' || first > 'z') && first < 0x80) return true;
  constexpr std::array full_width_signs{"＝", "＋", "－", "＠"};
  if (std::ranges::any_of(full_width_signs, [&](const char* sign) { return name.starts_with(sign); })) return true;
  const std::string word = lower.substr(0, lower.find_first_of("0123456789-/., "));
  const auto begins = [&](std::string_view month) { return word.size() >= 3 && month.starts_with(word); };
  constexpr std::array months{"january", "february", "march",     "april",   "may",      "june",
                              "july",    "august",   "september", "october", "november", "december"};
  return lower == "true" || lower == "false" ||
         (std::ranges::any_of(months, begins) && std::ranges::any_of(lower, is_digit));
}

std::string as_text(const std::string& name) { return would_be_converted(name) ? "'" + name : name; }

std::string row_of(const Json& cells) {
  std::ostringstream row;
  for (const char* separator = ""; const char* column : columns) {
    row << std::exchange(separator, ",");
    const Json cell = cells.value(column, Json());
    if (cell.is_string()) row << std::quoted(cell.get<std::string>(), '"', '"');
    if (cell.is_number() || cell.is_boolean()) row << cell;
  }
  return row.str() + "\n";
}

}  // namespace

std::string csv_of(const Json& bench_report) {
  const Json common{{"name", as_text(bench_report["name"])},
                    {"date", bench_report["date"]},
                    {"ranks", bench_report["ranks"]},
                    {"backend", bench_report["backend"]}};
  std::string csv = fmt::format("{}\n", fmt::join(columns, ","));
  const auto add = [&](const char* measurement, Json cells, const char* quartiles = "quartiles") {
    cells.update(common);
    cells["measurement"] = measurement;
    if (const Json both = cells.value(quartiles, Json()); both.is_array()) {
      cells.update({{"seconds_low", both[0]}, {"seconds_high", both[1]}});
    }
    csv += row_of(cells);
  };
  add("copy", {{"bytes_per_second", bench_report["copy_bytes_per_second"]}});
  for (Json entry : bench_report["exchange_alone"]) {
    std::vector<Index> block = entry["block"];
    if (block.size() == 1) block.push_back(1);  // To --edges, one number is a cube.
    entry["block"] = fmt::format("{}", fmt::join(block, "x"));
    add("exchange", entry);
  }
  for (Json entry : bench_report["whole_steps"]) {
    entry["precision"] = bench_report["precision"];
    add("step", entry);
  }
  for (Json link : bench_report["links"]) {
    link.update({{"first_rank", link["ranks"][0]},
                 {"second_rank", link["ranks"][1]},
                 {"first_host", as_text(link["hosts"][0])},
                 {"second_host", as_text(link["hosts"][1])},
                 {"seconds", link["latency_seconds"]}});
    add("link", link, "latency_quartiles");
  }
  return csv;
}

}  // namespace halox::app
