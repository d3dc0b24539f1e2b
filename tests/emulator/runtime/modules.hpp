#pragma once

#include <string_view>

namespace emulator {

/// Null for a call of the driver that is not about modules.
void* module_call_named(std::string_view name);

}  // namespace emulator
