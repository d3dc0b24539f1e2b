// Takes the place of cuda/ in a build without CUDA.
#include "halox/error.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/gpus.hpp"
#include "kernels/runtime/profile_range.hpp"

namespace halox::kernels {
namespace {

constexpr const char* reason = "halox was built without CUDA; put nvcc on the PATH and configure with -DHALOX_CUDA=ON";

}  // namespace

GpuCount count_gpus() { return {0, reason}; }
Gpu select_gpu(int /*index*/) { throw DeviceError(reason); }
Gpu current_gpu() { throw DeviceError(reason); }
void ProfileRange::begin(const char* /*name*/) {}
void ProfileRange::end() {}
std::string cuda_versions() { return "not built"; }
std::unique_ptr<Device> make_cuda_device() { throw DeviceError(reason); }

}  // namespace halox::kernels
