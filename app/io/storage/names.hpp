// The names of the files in an output directory.
#pragma once

#include <optional>
#include <string>

#include "app/input/field_names.hpp"
#include "halox/box.hpp"

namespace halox::app {

constexpr const char* checkpoint_name = "checkpoint.h5";
constexpr const char* traces_name = "traces.h5";
constexpr const char* series_name = "fields.xdmf";
constexpr const char* journal_name = "checkpoint.history";
constexpr const char* traces_journal_name = "checkpoint.traces";
constexpr const char* lock_name = ".halox-lock";

constexpr const char* traces_suffix = ":traces";  ///< Of their datasets in a checkpoint.

std::string snapshot_name(Index step);
std::optional<Index> step_of_snapshot(const std::string& file_name);
std::string picture_name(const std::string& stored_field, Index step);

/// Where a snapshot or a checkpoint is written before it takes its place.
std::string draft_name(const std::string& file_name);
bool is_draft_name(const std::string& file_name);

/// Whether a run may write or remove a file of this name.
bool is_output_name(const std::string& file_name);

}  // namespace halox::app
