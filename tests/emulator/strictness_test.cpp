// The stand-in is only as good as what it refuses.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <array>

namespace {

__global__ void reverse(int* numbers) {
  __shared__ std::array<int, 4> seen;
  seen[threadIdx.x] = numbers[threadIdx.x];
  __syncthreads();
  numbers[threadIdx.x] = seen[3 - threadIdx.x];
}

class StandIn : public testing::Test {
 protected:
  using Numbers = std::array<int, 4>;

  void SetUp() override {
    ASSERT_EQ(cudaMalloc(&device_, sizeof(Numbers)), cudaSuccess);
    ASSERT_EQ(cudaMemcpy(device_, host_.data(), sizeof host_, cudaMemcpyHostToDevice), cudaSuccess);
  }
  void TearDown() override { cudaFree(device_); }

  static cudaError_t launch(dim3 grid, dim3 block, int* numbers) {
    const cudaLaunchConfig_t config{grid, block, 0, nullptr};
    return cudaLaunchKernelEx(&config, reverse, numbers);
  }

  Numbers host_{1, 2, 3, 4};
  int* device_ = nullptr;
};

TEST_F(StandIn, RunsBarriersAndDefersWorkUntilItIsWaitedFor) {
  ASSERT_EQ(cudaHostRegister(host_.data(), sizeof host_, 0), cudaSuccess);
  ASSERT_EQ(launch(1, 4, device_), cudaSuccess);
  ASSERT_EQ(cudaMemcpyAsync(host_.data(), device_, sizeof host_, cudaMemcpyDefault, nullptr), cudaSuccess);
  EXPECT_EQ(host_, (Numbers{1, 2, 3, 4}));
  cudaStreamSynchronize(nullptr);
  EXPECT_EQ(host_, (Numbers{4, 3, 2, 1}));
  cudaHostUnregister(host_.data());
}

TEST_F(StandIn, KeepsTheHostOutOfDeviceMemory) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_DEATH(*static_cast<volatile int*>(device_) = 1, "");
}

TEST_F(StandIn, RefusesWhatCudaRefuses) {
  EXPECT_EQ(launch(0, 4, device_), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, 1025, device_), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch({1, 65536}, 4, device_), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, 4, host_.data()), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaMemcpy(device_, host_.data(), sizeof host_, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
  EXPECT_EQ(cudaMemcpy(device_ + 1, host_.data(), sizeof host_, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
}

}  // namespace
