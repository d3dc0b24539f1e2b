// The older part of a long history, in a file beside the checkpoint that only ever grows.
//
// A checkpoint that held the whole history would cost more with every check. It says how much of the journal is its
// own, so whatever a killed run has added after that does no harm.
#pragma once

#include <nlohmann/json.hpp>

#include "app/common/text_checksum.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

struct JournalExtent {
  Index bytes = 0;
  std::uint64_t checksum = 0;
};

/// The stored form of checks, here and in a checkpoint, is a map with `fields`, `history` and perhaps `integrals`.
nlohmann::json json_of(std::span<const Check> checks, const Problem& problem);
/// These two put the stored fields in the order of the run, and throw nlohmann's exceptions.
std::vector<Check> checks_in(const nlohmann::json& stored, const Problem& problem);
std::vector<double> changes_in(const nlohmann::json& list, const nlohmann::json& names,
                               const std::vector<FieldSettings>& fields);

// These two are collective.

JournalExtent append_to_journal(const Job& job, const std::filesystem::path& path, const JournalExtent& extent,
                                const Problem& problem, std::span<const Check> checks);
/// Empty if the journal is missing or damaged.
std::optional<std::vector<Check>> read_journal(const Job& job, const std::filesystem::path& path,
                                               const JournalExtent& extent, const Problem& problem);

}  // namespace halox::app
