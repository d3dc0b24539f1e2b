// What the GPUs are, and which can reach which.
#include <cstdio>

#include "tests/emulator/device_memory.hpp"
#include "tests/emulator/driver/call.hpp"
#include "tests/emulator/stop.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

cudaDeviceProp properties_of(CUdevice gpu) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, gpu);
  return properties;
}

int value_of(CUdevice_attribute attribute, CUdevice gpu) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return properties_of(gpu).major;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
      return properties_of(gpu).pciBusID;
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
    case CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
      return 0;
    default:
      stop("not implemented: the driver's device attribute " + std::to_string(attribute));
  }
}

}  // namespace

CUresult cuDeviceGetCount(int* count) {
  return counted(__func__, [&] { return answer(count, gpu_count()); });
}

CUresult cuDeviceGet(CUdevice* gpu, int number) {
  return about_gpu(__func__, number, [&] { return answer(gpu, number); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] { return answer(uuid, properties_of(gpu).uuid); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] {
    std::snprintf(name, length, "%s", properties_of(gpu).name);
    return CUDA_SUCCESS;
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] { return cudaDeviceGetPCIBusId(id, length, gpu); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] { return answer(bytes, total_bytes()); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice gpu) {
  return about_gpu(__func__, gpu, [&] { return answer(value, value_of(attribute, gpu)); });
}

// A GPU is not its own peer.
CUresult cuDeviceCanAccessPeer(int* can, CUdevice gpu, CUdevice peer) {
  return about_gpu(__func__, gpu, [&] {
    if (check_number(peer) != cudaSuccess) return CUDA_ERROR_INVALID_DEVICE;
    return answer(can, gpu != peer && gpus_can_be_peers() ? 1 : 0);
  });
}
