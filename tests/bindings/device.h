// Device memory for the tests in C and Fortran, from the CUDA runtime that the program has been linked with.
#pragma once

#include <stddef.h>

void* device_allocate(size_t bytes);
void device_free(void* memory);
/// Either way, after the work in the default stream.
void device_copy(void* to, const void* from, size_t bytes);
