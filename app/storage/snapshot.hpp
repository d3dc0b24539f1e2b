// Snapshots: the fields at one step, with the problem that they belong to.
#pragma once

#include "app/solver/solver.hpp"
#include "app/storage/field_file.hpp"

namespace halox::app {

/// Of snapshots and checkpoints. docs/output.md describes it.
constexpr Index storage_format = 1;

/// What a file's fields depend on, apart from the step.
Description identity_of(const Settings& settings, const Problem& problem);

/// Empty for a file that halox did not write. Throws bad input for a newer format.
std::optional<Description> recorded_identity(const FieldFileReader& file, const std::filesystem::path& path);

/// The attributes and datasets that snapshots and checkpoints share.
FieldFileContents snapshot_contents(const Run& run, Solver& solver, Index step);

/// Writes a draft, lets `verify` look at it, and renames it. Collective.
void store(const Job& job, const std::filesystem::path& path, const FieldFileContents& contents,
           const std::function<void(const std::filesystem::path&)>& verify = {});

/// Throws bad input unless the snapshot that validate.reference names suits this run.
void check_reference_snapshot(const Settings& settings, const Problem& problem);

}  // namespace halox::app
