// Files appear whole or not at all: they are written under another name, synced, and renamed.
#pragma once

#include <filesystem>
#include <string_view>

namespace halox::app {

/// /dev/stdout, a pipe and the like are written in place, since a rename would replace them.
bool is_stream(const std::filesystem::path& path);

// These throw a Failure that names the file and the cause.

void sync_file(const std::filesystem::path& path);
/// Drops what follows the first `kept_bytes`, appends, and syncs.
void append_after(const std::filesystem::path& path, std::uintmax_t kept_bytes, std::string_view bytes);
/// Returns false if there is one already. Of several that try at once, one succeeds.
bool create_new_file(const std::filesystem::path& path, std::string_view bytes);

/// Syncs a finished draft and renames it.
void publish(const std::filesystem::path& draft, const std::filesystem::path& path);
void write_whole_file(const std::filesystem::path& path, std::string_view bytes);
/// Finds out now, without changing the file, whether it can be written later.
void check_writable(const std::filesystem::path& path);

}  // namespace halox::app
