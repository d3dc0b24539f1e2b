// What this build of the program can write.
#pragma once

#include <string>

namespace halox::app {

// Empty if the build has the library; else a message that names the CMake option.
std::string why_no_hdf5();
std::string why_no_png();

}  // namespace halox::app
