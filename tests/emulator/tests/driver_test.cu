// The driver, as an MPI library meets it beside a program's runtime.
#include <cuda.h>
#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <array>
#include <cstring>

namespace {

__global__ void set_word(int* place, int value) { *place = value; }

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

class Driver : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    setenv("HALOX_EMULATED_GPUS", "2", 1);
    setenv("HALOX_EMULATED_STREAMS", GetParam(), 1);
    ASSERT_EQ(cudaMalloc(&on_gpu_, sizeof(int)), cudaSuccess);
    ASSERT_EQ(cudaMallocHost(&pinned_, sizeof(int)), cudaSuccess);
    ASSERT_EQ(cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
    *pinned_ = 0;
    set_word<<<1, 1>>>(on_gpu_, 1);
    cudaDeviceSynchronize();
  }

  void TearDown() override {
    cudaSetDevice(0);
    cuStreamDestroy(stream_);
    cudaFree(on_gpu_);
    cudaFreeHost(pinned_);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess) << "the driver's errors are not the runtime's";
    for (const char* name : {"HALOX_EMULATED_STREAMS", "HALOX_EMULATED_PEERS"}) unsetenv(name);
  }

  CUresult start_download() { return cuMemcpyAsync(address(pinned_), address(on_gpu_), sizeof(int), stream_); }

  int* on_gpu_ = nullptr;
  int* pinned_ = nullptr;
  CUstream stream_ = nullptr;
};

TEST_P(Driver, ReturnsBeforeACopyHasRun) {
  CUevent copied = nullptr;
  ASSERT_EQ(cuEventCreate(&copied, CU_EVENT_DISABLE_TIMING), CUDA_SUCCESS);
  ASSERT_EQ(start_download(), CUDA_SUCCESS);
  ASSERT_EQ(cuEventRecord(copied, stream_), CUDA_SUCCESS);
  EXPECT_EQ(cuEventQuery(copied), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(*pinned_, 0);
  EXPECT_EQ(cudaEventSynchronize(copied), cudaSuccess);
  EXPECT_EQ(*pinned_, 1);
  cuEventDestroy(copied);
}

TEST_P(Driver, WaitsForNoKernelInAnotherStream) {
  set_word<<<1, 1>>>(on_gpu_, 2);
  start_download();
  cuStreamSynchronize(stream_);
  EXPECT_EQ(*pinned_, GetParam() == std::string("eager") ? 2 : 1);
}

TEST_P(Driver, LetsAPlainCopyLagUnlessItIsToldNotTo) {
  for (const int synchronous : {0, 1}) {
    const int value = 5 + synchronous;
    cudaDeviceSynchronize();
    ASSERT_EQ(cuPointerSetAttribute(&synchronous, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, address(on_gpu_)), CUDA_SUCCESS);
    ASSERT_EQ(cuMemcpyHtoD(address(on_gpu_), &value, sizeof value), CUDA_SUCCESS);
    start_download();
    cuStreamSynchronize(stream_);
    EXPECT_EQ(*pinned_ == value, synchronous == 1);
  }
}

TEST_P(Driver, GivesAFreedAddressOutAgainUnderAnotherId) {
  std::array<CUdeviceptr, 2> addresses{};
  std::array<std::uint64_t, 2> ids{};
  std::array<CUipcMemHandle, 2> handles{};
  for (int n = 0; n < 2; ++n) {
    ASSERT_EQ(cuMemAlloc(&addresses[n], 100), CUDA_SUCCESS);
    EXPECT_EQ(cuPointerGetAttribute(&ids[n], CU_POINTER_ATTRIBUTE_BUFFER_ID, addresses[n] + 99), CUDA_SUCCESS);
    EXPECT_EQ(cuIpcGetMemHandle(&handles[n], addresses[n]), CUDA_SUCCESS);
    ASSERT_EQ(cuMemFree(addresses[n]), CUDA_SUCCESS);
  }
  EXPECT_EQ(addresses[0], addresses[1]);
  EXPECT_NE(ids[0], ids[1]);
  EXPECT_NE(std::memcmp(&handles[0], &handles[1], sizeof(CUipcMemHandle)), 0);
}

TEST_P(Driver, TellsTheKindsOfMemoryApartAndRefusesWhatCudaRefuses) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 9;
  void* place = &type;
  for (const auto& [memory, expected] :
       {std::pair<void*, unsigned>{on_gpu_, CU_MEMORYTYPE_DEVICE}, {pinned_, CU_MEMORYTYPE_HOST}, {&type, 0}}) {
    EXPECT_EQ(cuPointerGetAttributes(1, &attribute, &place, address(memory)), CUDA_SUCCESS);
    EXPECT_EQ(type, expected);
  }
  EXPECT_EQ(cuPointerGetAttribute(&type, attribute, address(&type)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyAsync(address(pinned_), address(on_gpu_), 5, stream_), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoDAsync(address(pinned_), address(on_gpu_), 4, stream_), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemHostRegister(pinned_, 4, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  CUevent event = nullptr;
  EXPECT_EQ(cuEventCreate(&event, CU_EVENT_INTERPROCESS), CUDA_ERROR_INVALID_VALUE);
}

TEST_P(Driver, SharesItsCurrentContextWithTheRuntimeAndNeedsOne) {
  CUcontext second = nullptr;
  int gpu = -1;
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&second, 1), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxPushCurrent(second), CUDA_SUCCESS);
  cudaGetDevice(&gpu);
  EXPECT_EQ(gpu, 1);
  cuCtxPopCurrent(nullptr);
  cuCtxGetDevice(&gpu);
  EXPECT_EQ(gpu, 0);
  cuCtxPopCurrent(nullptr);
  EXPECT_EQ(start_download(), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(1), CUDA_SUCCESS);
  EXPECT_EQ(cuDevicePrimaryCtxRelease(1), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_P(Driver, HasPeerAccessOrNot) {
  const auto can_access = [](CUdevice gpu, CUdevice peer) {
    int can = -1;
    cuDeviceCanAccessPeer(&can, gpu, peer);
    return can;
  };
  EXPECT_EQ(std::tuple(can_access(0, 1), can_access(0, 0), can_access(0, 2)), std::tuple(1, 0, -1));
  setenv("HALOX_EMULATED_PEERS", "off", 1);
  EXPECT_EQ(can_access(0, 1), 0);
  cudaDeviceEnablePeerAccess(1, 0);
  EXPECT_EQ(cudaGetLastError(), cudaErrorPeerAccessUnsupported);
}

INSTANTIATE_TEST_SUITE_P(Schedules, Driver, testing::Values("deferred", "eager"));

}  // namespace
