// Takes the place of cuda/ in a build without CUDA.
#include "halox/error.hpp"
#include "kernels/runtime/gpus.hpp"
#include "kernels/sample/gpu_sampler.hpp"

namespace halox::kernels {

std::unique_ptr<GpuSampler> make_gpu_sampler(Index /*most_cells*/, Index /*pairs_of_sums*/) {
  throw DeviceError(count_gpus().why_none);
}

}  // namespace halox::kernels
