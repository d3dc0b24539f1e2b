// Checkpoints: a snapshot, with all else that a run needs to go on with the same bits on any number of ranks.
#pragma once

#include "app/io/storage/directory_lock.hpp"
#include "app/io/storage/field_file.hpp"
#include "app/io/storage/history_journal.hpp"
#include "app/io/storage/traces_journal.hpp"

namespace halox::app {

/// All of a checkpoint but its cells.
struct CheckpointRecord {
  Description identity;
  Index3 cells{};
  std::optional<Index3> cells_per_rank{};
  bool run_had_ended = false;
  Index step = 0;
  std::vector<Stretch> stretches{};                  ///< That led to the step.
  std::map<std::string, std::uint64_t> checksums{};  ///< By dataset.
  JournalExtent journal{};
  std::string receivers = "[]";
  std::string stored{};  ///< The JSON that these came from, which also has the changes and the latest checks.
};

/// Collective; the leader reads for all. Empty if there is no checkpoint. Throws bad input if it is damaged.
std::optional<CheckpointRecord> find_checkpoint(const Job& job, const std::filesystem::path& directory);

/// The checkpoint in a run's output directory. All calls are collective.
class Checkpoint {
 public:
  Checkpoint(const Job& job, const Problem& problem, const OutputSettings& output);

  /// Loads the fields and verifies their checksums. The record must be of this run's problem.
  LoopState restore(const FieldViews& fields, const CheckpointRecord& record);

  /// The last of a run holds the whole history and the traces, so that it can be copied on its own.
  void write(const DirectoryLock& lock, const FieldViews& fields, const LoopState& state, bool is_last);

 private:
  /// Returns their part of the record.
  nlohmann::json store_traces(const DirectoryLock& lock, const LoopState& state, bool is_last,
                              FieldFileContents& contents);
  Traces restore_traces(const CheckpointRecord& record, const nlohmann::json& stored);
  std::vector<Check> restore_history(const CheckpointRecord& record, const nlohmann::json& stored);

  const Job& job_;
  const Problem& problem_;
  std::filesystem::path path_;
  std::filesystem::path journal_path_;
  TracesJournal traces_journal_;
  BlockAccess access_;
  JournalExtent journal_;
  std::size_t checks_in_journal_ = 0;
};

}  // namespace halox::app
