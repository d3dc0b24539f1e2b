#include "app/io/reports/reference_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "app/common/words.hpp"
#include "app/io/reports/report.hpp"

namespace halox::app {
namespace {

// These keep the file well inside the limits of its reader.
constexpr Index most_history_values = 2000;
constexpr std::size_t most_probe_values = 20000;

/// JSON's quoting is YAML's too.
std::string as_text(const std::string& text) { return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace); }

/// A change can overflow where the field does not; it would never pass, so it is left out.
std::string entry(std::string_view indent, const std::string& key, double value) {
  return std::isfinite(value) ? fmt::format("{}{}: {}\n", indent, key, value) : "";
}

}  // namespace

// No checksum: it holds only for one maths library and CPU model.
std::string reference_of(const Description& run, const Problem& problem, const Results& results) {
  const LoopState& state = results.state;
  std::string text = fmt::format("# Written by halox run --write-reference.\nformat: {}\nproblem:\n", reference_format);
  for (const auto& [key, value] : run) {
    text += fmt::format("  {}: {}\n", as_text(key), as_text(value));
  }
  text += fmt::format("steps: {}\nfields:\n", state.step);
  for (std::size_t n = 0; n < results.fields.size(); ++n) {
    const FieldSummary& field = results.fields[n];
    text += fmt::format("  {}:\n", as_text(problem.fields[n].name));
    for (const auto& [key, value] : {std::pair{"min", field.min},
                                     {"max", field.max},
                                     {"mean", field.mean},
                                     {"rms", field.rms},
                                     {"change", field.change}}) {
      text += entry("    ", key, value);
    }
    if (!field.probes.empty() && (n + 1) * field.probes.size() <= most_probe_values) {
      text += fmt::format("    probes: [{}]\n", fmt::join(field.probes, ", "));
    }
  }
  std::string integrals;
  for (std::size_t n = 0; n < results.integrals.size(); ++n) {
    integrals += entry("  ", as_text(problem.integrals[n].name), results.integrals[n].value);
  }
  if (!integrals.empty()) text += "integrals:\n" + integrals;

  const Index checks = std::ssize(state.history);
  const Index stride = 1 + checks * std::ssize(problem.fields) / most_history_values;
  std::string history;
  for (Index n = stride - 1; n < checks; n += stride) {
    std::string changes;
    for (std::size_t field = 0; field < problem.fields.size(); ++field) {
      changes += entry("      ", as_text(problem.fields[field].name), state.history[n].changes[field]);
    }
    if (!changes.empty()) history += fmt::format("  - step: {}\n    change:\n{}", state.history[n].step, changes);
  }
  return text + (history.empty() ? "" : "history:\n" + history);
}

}  // namespace halox::app
