// The receivers' traces, in their own file and in a checkpoint.
#pragma once

#include "app/io/storage/field_file.hpp"
#include "app/solver/results.hpp"

namespace halox::app {

/// The receivers' cells, as the attribute `receivers` has them.
std::string receivers_text(const Problem& problem);

/// Adds a table for each field, under its stored name and `suffix`, with the rows up to `step`.
void add_traces(const Problem& problem, const Traces& traces, Index step, const std::string& suffix,
                FieldFileContents& contents);

/// On the leader. Empty if the file lacks any of them.
Traces read_traces(const Problem& problem, const FieldFileReader& file, Index step, const std::string& suffix);

/// Of each field's values from that place on. The checksums of the parts add up to that of the whole.
std::uint64_t checksum_of(const Traces& traces, Index first_value = 0);

}  // namespace halox::app
