#pragma once

namespace emulator {

/// Which of the HALOX_EMULATED_NODES pretend nodes this rank is on. Ranks are dealt out two at a time.
int pretend_node();

}  // namespace emulator
