#pragma once

#include <optional>

#include "kernels/runtime/device.hpp"

namespace halox::kernels {

std::unique_ptr<CopyList> make_cpu_copy_list(std::vector<BoxCopy> copies, int threads,
                                             std::optional<Index> outbox = {});
std::unique_ptr<CopyList> make_cpu_sum_list(std::vector<BoxCopy> sums, Field::Number number, int threads);

}  // namespace halox::kernels
