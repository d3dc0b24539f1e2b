#include "tests/emulator/runtime/gpus.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <set>

#include "tests/emulator/runtime/errors.hpp"
#include "tests/emulator/runtime/fat_binary.hpp"
#include "tests/emulator/settings.hpp"

namespace emulator {
namespace {

std::set<int>& gpus_with_a_context() {
  static auto& all = *new std::set<int>;
  return all;
}

/// A lock on a file, which lasts as long as this process.
bool claim_if_exclusive(int gpu) {
  const std::string folder = setting("HALOX_EMULATED_EXCLUSIVE", "");
  if (folder.empty()) return true;
  const std::string path = folder + "/gpu-" + std::to_string(number_on_node(gpu)) + ".lock";
  const int file = open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) stop("cannot write " + path + "; HALOX_EMULATED_EXCLUSIVE must name a folder");
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return true;
  close(file);
  return false;
}

std::set<std::pair<int, int>>& peers() {
  static auto& with_access = *new std::set<std::pair<int, int>>;
  return with_access;
}

}  // namespace

int gpu_count() { return number_setting("HALOX_EMULATED_GPUS", 1); }

cudaError_t check_number(int gpu) {
  if (gpu_count() == 0) return cudaErrorNoDevice;
  return gpu >= 0 && gpu < gpu_count() ? cudaSuccess : cudaErrorInvalidDevice;
}

int number_on_node(int gpu) { return number_setting("HALOX_EMULATED_FIRST_GPU", 0) + gpu; }

std::optional<int>& current_context() {
  static std::optional<int> gpu;
  return gpu;
}

int compute_capability() { return number_setting("HALOX_EMULATED_CAPABILITY", FatBinary::newest_ptx()); }

cudaError_t open_context(int gpu) {
  if (has_context(gpu)) return cudaSuccess;
  if (check_number(gpu) != cudaSuccess) return check_number(gpu);
  if (!claim_if_exclusive(gpu)) return cudaErrorDevicesUnavailable;
  gpus_with_a_context().insert(gpu);
  return cudaSuccess;
}

bool has_context(int gpu) { return gpus_with_a_context().contains(gpu); }

bool gpus_can_be_peers() { return choice_setting("HALOX_EMULATED_PEERS", {"on", "off"}) == "on"; }

bool has_access(int gpu, int owner) { return gpu == owner || peers().contains({gpu, owner}); }

}  // namespace emulator

using namespace emulator;

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  if (gpu_count() == 0) return noted(cudaErrorNoDevice);
  *count = gpu_count();
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  const cudaError_t status = open_context(gpu);
  if (status == cudaSuccess) current_context() = gpu;
  return noted(status);
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current_gpu();
  return noted(check_number(*gpu));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  const std::map<cudaDeviceAttr, int> values{{cudaDevAttrPageableMemoryAccess, 0},
                                             {cudaDevAttrComputeCapabilityMajor, compute_capability() / 10},
                                             {cudaDevAttrComputeCapabilityMinor, compute_capability() % 10},
                                             {cudaDevAttrMultiProcessorCount, 132},  // As an H100 has.
                                             {cudaDevAttrMaxGridDimX, std::numeric_limits<int>::max()},
                                             {cudaDevAttrMaxSharedMemoryPerBlock, most_shared_bytes_per_block}};
  if (!values.contains(attribute)) stop("not implemented: device attribute " + std::to_string(attribute));
  *value = values.at(attribute);
  return noted(check_number(gpu));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "emulated");
  properties->uuid.bytes[sizeof properties->uuid - 1] = static_cast<char>(number_on_node(gpu));
  properties->pciBusID =
      number_on_node(gpu) / std::max(number_setting("HALOX_EMULATED_MIG", 1), 1);  // MIG slices of a card share it.
  properties->major = compute_capability() / 10;
  properties->minor = compute_capability() % 10;
  return noted(check_number(gpu));
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int length, int gpu) {
  cudaDeviceProp properties{};
  const cudaError_t status = cudaGetDeviceProperties(&properties, gpu);
  std::snprintf(id, length, "0000:%02x:00.0", properties.pciBusID);
  return status;
}

cudaError_t cudaDeviceEnablePeerAccess(int owner, unsigned flags) {
  return on_current_gpu([&] {
    if (owner == current_gpu() || check_number(owner) != cudaSuccess) return cudaErrorInvalidDevice;
    if (flags != 0) return cudaErrorInvalidValue;
    if (!gpus_can_be_peers()) return cudaErrorPeerAccessUnsupported;
    return peers().insert({current_gpu(), owner}).second ? cudaSuccess : cudaErrorPeerAccessAlreadyEnabled;
  });
}
