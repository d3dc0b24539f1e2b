// Writes a system's stages as C++ for the CPU, or as CUDA for NVRTC.
//
// It sees only the instructions, which hold numbers of arrays, offsets and the names of halox's own functions. So no
// text of a run file can reach a compiler. Nor do its values: they are arguments, and a sweep over them compiles once.
#pragma once

#include "app/input/settings.hpp"
#include "kernels/stage/system.hpp"

namespace halox::app {

std::string source_of(const kernels::System& system, Precision precision, BackendKind backend);

}  // namespace halox::app
