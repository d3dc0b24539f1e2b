// The CUDA runtime, under kernels that nvcc has compiled. It is only as good as what it refuses.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <array>

#include "tests/emulator/counts.hpp"
#include "tests/emulator/stop.hpp"

namespace {

using Numbers = std::array<int, 4>;

__global__ void __launch_bounds__(64) reverse(int* numbers) {
  extern __shared__ int seen[];  // NOLINT(*-c-arrays)
  seen[threadIdx.x] = numbers[threadIdx.x];
  __syncthreads();
  numbers[threadIdx.x] = seen[blockDim.x - 1 - threadIdx.x];
}

__global__ void store(int* place, int value) { *place = value; }
__global__ void store_block_number(int* place) { *place = static_cast<int>(blockIdx.x); }
__global__ void fast_sine(float* place) { *place = __sinf(*place); }

__device__ __noinline__ int pick(const int* squares, int which) { return squares[which]; }

__global__ void square_through_local_memory(int* numbers) {
  int squares[8];  // NOLINT(*-c-arrays)
  for (int n = 0; n < 8; ++n) squares[n] = n * n;
  numbers[threadIdx.x] = pick(squares, numbers[threadIdx.x]);
}

class Runtime : public testing::Test {
 protected:
  void SetUp() override {
    setenv("HALOX_EMULATED_GPUS", "2", 1);
    ASSERT_EQ(cudaMalloc(&device_, sizeof(Numbers)), cudaSuccess);
    ASSERT_EQ(cudaMallocHost(&pinned_, sizeof(Numbers)), cudaSuccess);
    *pinned_ = host_;
    ASSERT_EQ(cudaMemcpy(device_, pinned_, sizeof(Numbers), cudaMemcpyHostToDevice), cudaSuccess);
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
    ASSERT_EQ(cudaEventCreate(&event_), cudaSuccess);
  }

  void TearDown() override {
    cudaSetDevice(0);
    cudaEventDestroy(event_);
    cudaStreamDestroy(stream_);
    cudaFree(device_);
    cudaFreeHost(pinned_);
    cudaGetLastError();
    for (const char* name : {"HALOX_EMULATED_STREAMS", "HALOX_EMULATED_ORDER", "HALOX_EMULATED_CAPABILITY"}) {
      unsetenv(name);
    }
  }

  cudaError_t launch_reverse(dim3 grid, dim3 block, std::size_t shared_bytes = sizeof(Numbers)) {
    reverse<<<grid, block, shared_bytes>>>(device_);
    return cudaGetLastError();
  }

  Numbers on_device() {
    Numbers numbers{};
    EXPECT_EQ(cudaMemcpy(numbers.data(), device_, sizeof numbers, cudaMemcpyDeviceToHost), cudaSuccess);
    return numbers;
  }

  /// Ends the process, with status 0 if the launch succeeds and every later call gives `error`.
  [[noreturn]] void expect_sticky(int* place, cudaError_t error) {
    store<<<1, 1>>>(place, 1);
    const bool launched = cudaGetLastError() == cudaSuccess;
    int* more = nullptr;
    const bool sticks = cudaDeviceSynchronize() == error && cudaGetLastError() == error &&
                        cudaGetLastError() == error && cudaMalloc(&more, 4) == error && launch_reverse(1, 4) == error;
    std::_Exit(launched && sticks ? 0 : 1);
  }

  Numbers host_{1, 2, 3, 4};
  Numbers* pinned_ = nullptr;
  int* device_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
};

using RuntimeDeathTest = Runtime;

TEST_F(Runtime, DefersWorkUntilItIsWaitedFor) {
  ASSERT_EQ(launch_reverse(1, 4), cudaSuccess);
  ASSERT_EQ(cudaMemcpyAsync(pinned_, device_, sizeof(Numbers), cudaMemcpyDefault, nullptr), cudaSuccess);
  cudaStreamSynchronize(stream_);
  EXPECT_EQ(*pinned_, (Numbers{1, 2, 3, 4}));
  cudaStreamSynchronize(nullptr);
  EXPECT_EQ(*pinned_, (Numbers{4, 3, 2, 1}));
}

TEST_F(Runtime, RunsWorkAtOnceWhenEager) {
  setenv("HALOX_EMULATED_STREAMS", "eager", 1);
  store<<<1, 1, 0, stream_>>>(pinned_->data(), 9);
  EXPECT_EQ(pinned_->front(), 9);
}

TEST_F(Runtime, OrdersStreamsByEventsAsTheyStoodAtTheWait) {
  store<<<1, 1, 0, stream_>>>(device_, 7);
  cudaEventRecord(event_, stream_);
  EXPECT_EQ(on_device(), (Numbers{1, 2, 3, 4}));
  cudaStreamWaitEvent(nullptr, event_, 0);
  store<<<1, 1, 0, stream_>>>(device_, 8);
  cudaEventRecord(event_, stream_);
  EXPECT_EQ(on_device(), (Numbers{7, 2, 3, 4}));
}

TEST_F(Runtime, TiesBlockingStreamsToTheDefaultOneAndFinishesDestroyedOnes) {
  cudaStream_t blocking = nullptr;
  cudaStreamCreate(&blocking);
  store<<<1, 1>>>(device_, 5);
  reverse<<<1, 4, sizeof(Numbers), blocking>>>(device_);
  cudaStreamDestroy(blocking);
  EXPECT_EQ(cudaStreamSynchronize(blocking), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(on_device(), (Numbers{4, 3, 2, 5}));
}

TEST_F(Runtime, ReadsPageableMemoryAtOnceAndPinnedMemoryLater) {
  cudaMemcpyAsync(device_, host_.data(), sizeof(int), cudaMemcpyHostToDevice, nullptr);
  cudaMemcpyAsync(device_ + 1, pinned_, sizeof(int), cudaMemcpyHostToDevice, nullptr);
  host_[0] = (*pinned_)[0] = 50;
  EXPECT_EQ(on_device(), (Numbers{1, 50, 3, 4}));
}

TEST_F(Runtime, PoisonsFreshMemory) {
  double* fresh = nullptr;
  std::array<double, 3> doubles{};
  std::array<float, 6> floats{};
  cudaMalloc(&fresh, sizeof doubles);
  cudaMemcpy(doubles.data(), fresh, sizeof doubles, cudaMemcpyDefault);
  cudaMemcpy(floats.data(), fresh, sizeof floats, cudaMemcpyDefault);
  for (const double value : doubles) EXPECT_NE(value, value);
  for (const float value : floats) EXPECT_NE(value, value);
  cudaFree(fresh);
}

TEST_F(Runtime, RunsBlocksInEitherOrder) {
  store_block_number<<<5, 1>>>(device_);
  setenv("HALOX_EMULATED_ORDER", "reverse", 1);
  store_block_number<<<5, 1>>>(device_ + 1);
  EXPECT_EQ(on_device(), (Numbers{4, 0, 3, 4}));
}

TEST_F(Runtime, RefusesLaunchesThatACardRefusesAndGoesOn) {
  EXPECT_EQ(launch_reverse(0, 4), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch_reverse(1U << 31U, 4), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch_reverse({1, 65536}, 4), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch_reverse(1, {33, 32}), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch_reverse(1, {1, 1, 65}), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch_reverse(1, 4, (48 << 10) + 1), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch_reverse(1, {13, 5}), cudaErrorLaunchOutOfResources);
  setenv("HALOX_EMULATED_CAPABILITY", "60", 1);
  EXPECT_EQ(launch_reverse(1, 4), cudaErrorNoKernelImageForDevice);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(on_device(), host_);
}

TEST_F(Runtime, RefusesCopiesAndHandlesThatCudaRefuses) {
  EXPECT_EQ(cudaMemcpy(device_, host_.data(), sizeof host_, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
  EXPECT_EQ(cudaMemcpy(device_ + 1, host_.data(), sizeof host_, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy2DAsync(device_, 4, host_.data(), 8, 8, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
  EXPECT_EQ(cudaMemset(device_, 0, sizeof host_ + 1), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(device_ + 1), cudaErrorInvalidValue);
  ASSERT_EQ(cudaHostRegister(&host_[2], 4, 0), cudaSuccess);
  EXPECT_EQ(cudaHostRegister(host_.data(), sizeof host_, 0), cudaErrorHostMemoryAlreadyRegistered);
  EXPECT_EQ(cudaHostUnregister(host_.data()), cudaErrorHostMemoryNotRegistered);
  EXPECT_EQ(cudaHostUnregister(&host_[2]), cudaSuccess);
  float milliseconds = 0;
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event_, event_), cudaErrorInvalidResourceHandle);
  cudaEventRecord(event_, stream_);
  EXPECT_EQ(cudaEventElapsedTime(&milliseconds, event_, event_), cudaErrorNotReady);
}

TEST_F(Runtime, KeepsStreamsEventsAndMemoryToTheirGpu) {
  ASSERT_EQ(cudaSetDevice(1), cudaSuccess);
  store<<<1, 1, 0, stream_>>>(device_, 9);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventRecord(event_, nullptr), cudaErrorInvalidResourceHandle);
  cudaPointerAttributes pointer{};
  cudaPointerGetAttributes(&pointer, device_);
  EXPECT_EQ(pointer.device, 0);
  EXPECT_EQ(pointer.devicePointer, nullptr);

  ASSERT_EQ(cudaDeviceEnablePeerAccess(0, 0), cudaSuccess);
  store<<<1, 1>>>(device_, 9);
  EXPECT_EQ(on_device(), (Numbers{9, 2, 3, 4}));
}

TEST_F(Runtime, CountsCallsLaunchesAndWaits) {
  emulator::Counts& counts = emulator::counts();
  counts = {};
  square_through_local_memory<<<1, 4, 0, stream_>>>(device_);
  cudaEventRecord(event_, stream_);
  EXPECT_EQ(cudaEventQuery(event_), cudaErrorNotReady);
  EXPECT_EQ(counts.host_waits, 0U) << "one poll is no wait";
  while (cudaEventQuery(event_) == cudaErrorNotReady) {
  }
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(on_device(), (Numbers{1, 4, 9, 16}));
  EXPECT_EQ(std::tuple(counts.calls, counts.launches, counts.host_waits), std::tuple(3U, 1U, 2U));
  ASSERT_EQ(counts.kernels.size(), 1U);
  EXPECT_EQ(counts.kernels.begin()->second.local_bytes, 4 * (8 + 1) * sizeof(int));
}

TEST_F(RuntimeDeathTest, KeepsTheHostOutOfDeviceMemory) { EXPECT_DEATH(*static_cast<volatile int*>(device_) = 1, ""); }

TEST_F(RuntimeDeathTest, AKernelsFaultIsNamedAndSticks) {
  const testing::ExitedWithCode sticks(0);
  EXPECT_EXIT(expect_sticky(device_ + 4, cudaErrorIllegalAddress), sticks, "byte 16 of the 16 .*of .*store");
  EXPECT_EXIT(expect_sticky(host_.data(), cudaErrorIllegalAddress), sticks, "out of bounds");
  EXPECT_EXIT((cudaFree(device_), expect_sticky(device_, cudaErrorIllegalAddress)), sticks, "out of bounds");
  EXPECT_EXIT((cudaSetDevice(1), expect_sticky(device_, cudaErrorIllegalAddress)), sticks, "out of bounds");
  int* const odd = reinterpret_cast<int*>(reinterpret_cast<char*>(device_) + 2);
  EXPECT_EXIT(expect_sticky(odd, cudaErrorMisalignedAddress), sticks, "misaligned");
}

TEST_F(RuntimeDeathTest, AnUnknownInstructionIsNamed) {
  const auto launch = [&] { fast_sine<<<1, 1>>>(reinterpret_cast<float*>(device_)); };
  EXPECT_EXIT(launch(), testing::ExitedWithCode(emulator::cannot_emulate_status), "not implemented: sin.approx");
}

}  // namespace
