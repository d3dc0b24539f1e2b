// Files appear whole or not at all: they are written under another name, synced, and renamed.
#pragma once

#include <filesystem>
#include <string_view>

namespace halox::app {

/// /dev/stdout, a pipe and the like are written in place, since a rename would replace them.
bool is_stream(const std::filesystem::path& path);

/// Where `path` is written before it takes its place.
std::filesystem::path draft_of(const std::filesystem::path& path);

// These throw a Failure that names the file and the cause.

/// Syncs a finished draft and renames it.
void publish(const std::filesystem::path& draft, const std::filesystem::path& path);
void write_whole_file(const std::filesystem::path& path, std::string_view bytes);
/// Finds out now, without changing the file, whether it can be written later.
void check_writable(const std::filesystem::path& path);

}  // namespace halox::app
