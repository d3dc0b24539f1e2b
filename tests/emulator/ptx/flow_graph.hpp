// Two passes over a decoded kernel, which change its speed and never its result.
#pragma once

#include "tests/emulator/ptx/program.hpp"

namespace emulator::ptx {

/// Sets Instruction::rank. A warp runs its lowest-ranked lanes first, so that they meet again after a branch.
void rank_instructions(std::vector<Instruction>& code);

/// Lets registers that are never live together share one, so that a warp's fit in the cache. Needs the ranks.
void allocate_registers(Program& program);

}  // namespace emulator::ptx
