// The GPUs that the stand-in claims to have, and its error texts.
#include <cuda_runtime.h>

#include <array>
#include <cstdio>

#include "tests/emulator/settings.hpp"

namespace {

int device_count() { return std::stoi(emulator::setting("HALOX_EMULATED_GPUS", "1")); }

int current_device = 0;

}  // namespace

const char* cudaGetErrorString(cudaError_t error) {
  constexpr std::array texts{"no error",
                             "invalid argument",
                             "out of memory",
                             "invalid launch configuration",
                             "wrong direction for a copy",
                             "no device",
                             "invalid device number",
                             "not ready",
                             "a kernel was given pageable host memory",
                             "the launch failed",
                             "memory is pinned already"};
  return texts.at(error);
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (device_count() == 0) return cudaErrorNoDevice;
  *count = device_count();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= device_count()) return cudaErrorInvalidDevice;
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int /*device*/) {
  *value = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {"emulated", 8, 0};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int device) {
  std::snprintf(id, length, "0000:%02x:00.0", device);
  return cudaSuccess;
}
