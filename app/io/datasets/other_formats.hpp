// The formats that people keep such data in and halox does not read, and how to convert each.
#pragma once

#include <filesystem>
#include <string>

namespace halox::app {

/// What a file is instead, by its first bytes, and what to do. Empty if it may be HDF5 after all.
std::string why_not_hdf5(const std::filesystem::path& path);

/// Quoted for a command that a message suggests.
std::string as_shell_word(const std::filesystem::path& path);

}  // namespace halox::app
