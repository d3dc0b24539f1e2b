#include "app/io/storage/traces_journal.hpp"

#include <fstream>
#include <numeric>

#include "app/io/storage/traces_file.hpp"
#include "app/io/whole_file.hpp"

namespace halox::app {

TracesJournal::TracesJournal(const Problem& problem, std::filesystem::path path)
    : path_(std::move(path)), receivers_(std::ssize(problem.receivers)), fields_by_name_(problem.fields.size()) {
  std::iota(fields_by_name_.begin(), fields_by_name_.end(), 0);
  std::ranges::sort(fields_by_name_, {}, [&](std::size_t field) { return problem.fields[field].name; });
}

std::uint64_t TracesJournal::extend(const Traces& traces) {
  const Index rows = std::ssize(traces.front()) / receivers_;
  const Index row_bytes = receivers_ * Index{sizeof(double)};
  std::string bytes;
  for (Index row = rows_; row < rows; ++row) {
    for (const std::size_t field : fields_by_name_) {
      bytes.append(reinterpret_cast<const char*>(&traces[field][row * receivers_]), row_bytes);
    }
  }
  append_after(path_, rows_ * row_bytes * std::ssize(traces), bytes);
  checksum_ += checksum_of(traces, std::exchange(rows_, rows) * receivers_);
  return checksum_;
}

Traces TracesJournal::read(Index step) {
  Traces traces(fields_by_name_.size());
  for (std::vector<double>& values : traces) values.resize((step + 1) * receivers_);
  std::ifstream file(path_, std::ios::binary);
  for (Index row = 0; row <= step && file; ++row) {
    for (const std::size_t field : fields_by_name_) {
      file.read(reinterpret_cast<char*>(&traces[field][row * receivers_]), receivers_ * Index{sizeof(double)});
    }
  }
  if (!file) return {};
  rows_ = step + 1;
  checksum_ = checksum_of(traces);
  return traces;
}

}  // namespace halox::app
