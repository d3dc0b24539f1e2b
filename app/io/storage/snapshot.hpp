// Snapshots: the fields at one step, with the problem that they belong to.
#pragma once

#include "app/io/storage/field_file.hpp"
#include "app/model/problem.hpp"

namespace halox::app {

// Of snapshots and checkpoints; docs/output.md describes them. A file has the oldest format that can hold it.
constexpr Index first_format = 1;
constexpr Index format_with_journal = 2;
constexpr Index format_with_traces_journal = 3;

/// Empty for a file that halox did not write. Throws bad input for a newer format.
std::optional<Description> recorded_identity(const FieldFileReader& file, const std::filesystem::path& path);

BlockAccess block_access(const Problem& problem, int rank, const IoHints& hints);

/// The attributes and datasets that snapshots and checkpoints share.
FieldFileContents snapshot_contents(const Problem& problem, const BlockAccess& access,
                                    const std::vector<FieldView>& fields, Index step);

/// Throws bad input unless the snapshot that validate.reference names at `place` suits this run.
void check_reference_snapshot(const std::filesystem::path& path, const Place& place, const Problem& problem);

}  // namespace halox::app
