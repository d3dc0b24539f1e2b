// What this build of the program comes from, and what it can write.
#pragma once

#include <string>

namespace halox::app {

/// With "+changes" if the checkout had any. cmake/WriteCommit.cmake writes the definition.
const char* source_commit();

// Empty if the build has the library; else a message that names the CMake option.
std::string why_no_hdf5();
std::string why_no_png();

}  // namespace halox::app
