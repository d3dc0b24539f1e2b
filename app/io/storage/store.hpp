// Publishes a snapshot or a checkpoint only once it has been read back whole.
#pragma once

#include "app/io/storage/directory_lock.hpp"
#include "app/io/storage/field_file.hpp"

namespace halox::app {

/// With room for HDF5's own records.
double bytes_on_disk(const FieldFileContents& contents);

/// Collective. If it fails, a file that was at `path` is as it was.
void store(const Job& job, const DirectoryLock& lock, const std::filesystem::path& path,
           const FieldFileContents& contents);

}  // namespace halox::app
