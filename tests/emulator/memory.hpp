#pragma once

namespace emulator {

/// Device memory is readable at its own address only between these calls, which nest.
void open_device_memory();
void close_device_memory();

bool is_device(const void* address);

/// The second, always readable address of device memory; any other address as it is.
void* behind(const void* address);

}  // namespace emulator
