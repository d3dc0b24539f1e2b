#pragma once

#include "kernels/runtime/cuda/runtime.cuh"

namespace halox::kernels {

std::unique_ptr<CopyList> make_cuda_copy_list(const std::vector<BoxCopy>& copies, cudaStream_t stream);
std::unique_ptr<CopyList> make_cuda_sum_list(const std::vector<BoxCopy>& sums, Field::Number number,
                                             cudaStream_t stream);

}  // namespace halox::kernels
