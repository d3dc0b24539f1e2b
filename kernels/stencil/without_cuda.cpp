// Takes the place of cuda/ in a build without CUDA.
#include "halox/error.hpp"
#include "kernels/runtime/gpus.hpp"
#include "kernels/stencil/backend.hpp"

namespace halox::kernels {

template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& /*scheme*/, const Tuning& /*tuning*/) {
  throw DeviceError(count_gpus().why_none);
}

template <class T>
std::unique_ptr<Backend<T>> make_cuda_system_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return make_cuda_backend(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cuda_system_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_system_backend(const Scheme<double>&, const Tuning&);
template std::unique_ptr<Backend<float>> make_cuda_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
