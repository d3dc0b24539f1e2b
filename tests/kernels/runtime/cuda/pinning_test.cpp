// MPI libraries pin host memory too, by pages and with no regard to whose buffers lie there.
#include <gtest/gtest.h>

#include <numeric>

#include "kernels/runtime/device.hpp"

namespace halox::tests {
namespace {

TEST(ExchangeOnGpu, StagesThroughMemoryThatIsPinnedOnlyInPart) {
  constexpr Index words = 1 << 13;
  constexpr Index bytes = words * sizeof(Index);
  const std::unique_ptr<kernels::Device> device = kernels::make_cuda_device();
  std::vector<Index> expected(words);
  std::iota(expected.begin(), expected.end(), 1);
  std::vector<Index> host = expected;
  auto* const first = reinterpret_cast<std::byte*>(host.data());

  const kernels::Buffer by_mpi = device->pin(first, 3 * 4096);
  EXPECT_FALSE(device->pin(first + 64, 4096));
  EXPECT_EQ(device->pin_failure(), "");
  EXPECT_FALSE(device->pin(first, bytes));
  EXPECT_NE(device->pin_failure(), "");

  const kernels::Buffer on_gpu = device->allocate(bytes);
  const std::unique_ptr<kernels::Queue> queue = device->make_queue(1);
  queue->copy(on_gpu.get(), first, bytes);
  queue->finish();
  std::ranges::fill(host, 0);
  const ArrayShape plane = ArrayShape::dense({{}, {words / 8, 8, 1}});
  device->download(View<Index>{host.data(), plane}, View<Index>{reinterpret_cast<Index*>(on_gpu.get()), plane},
                   plane.box);
  EXPECT_EQ(host, expected);
}

}  // namespace
}  // namespace halox::tests
