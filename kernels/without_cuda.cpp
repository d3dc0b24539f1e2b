// Takes the place of cuda/ in a build without CUDA.
#include "halox/error.hpp"
#include "kernels/backend.hpp"
#include "kernels/device.hpp"
#include "kernels/gpus.hpp"
#include "kernels/profile_range.hpp"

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

template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& /*scheme*/, const Tuning& /*tuning*/) {
  throw DeviceError(reason);
}

template std::unique_ptr<Backend<float>> make_cuda_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
