#include "tests/bindings/device.h"

#include <stdlib.h>

// Weak, since libhalox.so keeps its own runtime to itself, and these are then never called.
__attribute__((weak)) int cudaMalloc(void** memory, size_t bytes);
__attribute__((weak)) int cudaFree(void* memory);
__attribute__((weak)) int cudaMemcpy(void* to, const void* from, size_t bytes, int kind);

void* device_allocate(size_t bytes) {
  void* memory = NULL;
  if (cudaMalloc(&memory, bytes + 1) != 0) abort();
  return memory;
}

void device_free(void* memory) {
  if (cudaFree(memory) != 0) abort();
}

void device_copy(void* to, const void* from, size_t bytes) {
  const int by_address = 4;
  if (bytes > 0 && cudaMemcpy(to, from, bytes, by_address) != 0) abort();
}
