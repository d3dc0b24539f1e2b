// Long traces, in a file beside the checkpoint that only ever grows.
//
// A checkpoint that held them would cost more with every step. The file has doubles by step, then by field in the order
// of their names, then by receiver. The checkpoint's step says how much of it counts.
#pragma once

#include <filesystem>

#include "app/solver/results.hpp"

namespace halox::app {

/// For the leader alone.
class TracesJournal {
 public:
  TracesJournal(const Problem& problem, std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Adds the rows that it lacks, and returns the checksum of all.
  std::uint64_t extend(const Traces& traces);
  /// The rows up to `step`, which later calls extend. Empty if the file lacks any.
  Traces read(Index step);

 private:
  std::filesystem::path path_;
  Index receivers_;
  std::vector<std::size_t> fields_by_name_;
  Index rows_ = 0;
  std::uint64_t checksum_ = 0;
};

}  // namespace halox::app
