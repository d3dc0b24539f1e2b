// Snapshots: the fields at one step, with the problem that they belong to.
#pragma once

#include "app/solver/solver.hpp"
#include "app/storage/field_file.hpp"

namespace halox::app {

// Of snapshots and checkpoints; docs/output.md describes them. A file has the oldest format that can hold it.
constexpr Index first_format = 1;
constexpr Index format_with_journal = 2;

/// What the fields of this step depend on, apart from the step.
Description identity_of(const Settings& settings, const Problem& problem, Index step);

/// Empty for a file that halox did not write. Throws bad input for a newer format.
std::optional<Description> recorded_identity(const FieldFileReader& file, const std::filesystem::path& path);

BlockAccess block_access(const Run& run);

/// The attributes and datasets that snapshots and checkpoints share.
FieldFileContents snapshot_contents(const Run& run, Solver& solver, Index step);

/// Throws bad input unless the snapshot that validate.reference names suits this run.
void check_reference_snapshot(const Settings& settings, const Problem& problem);

}  // namespace halox::app
