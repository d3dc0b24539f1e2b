#include "app/io/storage/traces_file.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "app/io/storage/names.hpp"

namespace halox::app {

std::string receivers_text(const Problem& problem) {
  std::string cells;
  for (const Probe& receiver : problem.receivers) {
    cells += (cells.empty() ? "" : ", ") + cell_text(receiver.cell, problem.mesh.axes);
  }
  return "[" + cells + "]";
}

void add_traces(const Problem& problem, const Traces& traces, Index step, const std::string& suffix,
                FieldFileContents& contents) {
  contents.attributes.texts["receivers"] = receivers_text(problem);
  for (std::size_t field = 0; field < traces.size(); ++field) {
    contents.tables.push_back({stored_name(problem.fields[field].name) + suffix,
                               {std::ssize(problem.receivers), step + 1, 1},
                               traces[field]});
  }
}

Traces read_traces(const Problem& problem, const FieldFileReader& file, Index step, const std::string& suffix) {
  const Box table{{}, {std::ssize(problem.receivers), step + 1, 1}};
  Traces traces;
  for (const FieldSettings& field : problem.fields) {
    const std::string name = stored_name(field.name) + suffix;
    if (std::ranges::count(file.datasets(), name) == 0 || file.cells_of(name) != table.hi) return {};
    file.read(name, {traces.emplace_back(table.volume()).data(), ArrayShape::dense(table)});
  }
  return traces;
}

// It does not depend on the order of the fields, which a restart may change.
std::uint64_t checksum_of(const Traces& traces, Index first_value) {
  std::uint64_t checksum = 0;
  for (const std::vector<double>& values : traces) {
    for (Index n = first_value; n < std::ssize(values); ++n) {
      checksum += kernels::cell_hash(n, std::bit_cast<std::uint64_t>(values[n]));
    }
  }
  return checksum;
}

}  // namespace halox::app
