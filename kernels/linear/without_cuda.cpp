// Takes the place of cuda/, here and in stage/, in a build without CUDA.
#include "halox/error.hpp"
#include "kernels/linear/linear_algebra.hpp"
#include "kernels/runtime/gpus.hpp"

namespace halox::kernels {

template <class T>
std::unique_ptr<LinearAlgebra<T>> make_cuda_algebra(const Layout& /*layout*/, int /*axes*/, const Tuning& /*tuning*/,
                                                    Stream /*stream*/) {
  throw DeviceError(count_gpus().why_none);
}

template std::unique_ptr<LinearAlgebra<float>> make_cuda_algebra(const Layout&, int, const Tuning&, Stream);
template std::unique_ptr<LinearAlgebra<double>> make_cuda_algebra(const Layout&, int, const Tuning&, Stream);

template <class T>
std::unique_ptr<Backend<T>> make_cuda_backend(const Scheme<T>& /*scheme*/, const Tuning& /*tuning*/) {
  throw DeviceError(count_gpus().why_none);
}

template std::unique_ptr<Backend<float>> make_cuda_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cuda_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
