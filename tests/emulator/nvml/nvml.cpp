// UCX's CUDA module does not load without NVML, which it asks about NVLink. The emulator's GPUs have none.
namespace {

constexpr int success = 0;
constexpr int not_supported = 3;

}  // namespace

extern "C" {
const char* nvmlErrorString() { return "not supported by the emulator's NVML"; }
int nvmlInit_v2() { return success; }
int nvmlShutdown() { return success; }
int nvmlDeviceGetHandleByIndex_v2() { return success; }
int nvmlDeviceGetFieldValues() { return not_supported; }
int nvmlDeviceGetGpuFabricInfo() { return not_supported; }
int nvmlDeviceGetGpuFabricInfoV() { return not_supported; }
int nvmlDeviceGetNvLinkRemotePciInfo_v2() { return not_supported; }
}
