#pragma once

#include "tests/emulator/ptx/module.hpp"

namespace emulator::ptx {

/// Stops the run, naming the statement, at anything that is not implemented; whether or not it would be reached.
Program decode_kernel(Module& module, const std::string& name);

}  // namespace emulator::ptx
