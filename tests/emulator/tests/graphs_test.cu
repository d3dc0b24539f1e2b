// Stream capture, by the rules of the CUDA programming guide.
#include <cuda_runtime.h>
#include <gtest/gtest.h>

namespace {

__global__ void append_digit(int* number, int digit) { *number = 10 * *number + digit; }

class Graphs : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cudaMallocHost(&number_, sizeof(int)), cudaSuccess);
    *number_ = 0;
    for (cudaStream_t* stream : {&origin_, &side_}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
    cudaEventCreate(&event_);
  }

  void TearDown() override {
    cudaEventDestroy(event_);
    for (cudaStream_t stream : {origin_, side_}) cudaStreamDestroy(stream);
    cudaFreeHost(number_);
    cudaGetLastError();
    unsetenv("HALOX_EMULATED_STREAMS");
  }

  void append(cudaStream_t stream, int digit) { append_digit<<<1, 1, 0, stream>>>(number_, digit); }

  cudaError_t order(cudaStream_t first, cudaStream_t second) {
    cudaEventRecord(event_, first);
    return cudaStreamWaitEvent(second, event_, 0);
  }

  void begin() { ASSERT_EQ(cudaStreamBeginCapture(origin_, cudaStreamCaptureModeThreadLocal), cudaSuccess); }
  cudaError_t end() { return cudaStreamEndCapture(origin_, &graph_); }

  int end_and_launch(int times) {
    cudaGraphExec_t launchable = nullptr;
    EXPECT_EQ(end(), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiateWithFlags(&launchable, graph_, 0), cudaSuccess);
    cudaGraphDestroy(graph_);
    *number_ = 0;
    for (int launch = 0; launch < times; ++launch) cudaGraphLaunch(launchable, origin_);
    cudaGraphExecDestroy(launchable);
    EXPECT_EQ(cudaStreamSynchronize(origin_), cudaSuccess);
    return *number_;
  }

  int* number_ = nullptr;
  cudaStream_t origin_ = nullptr;
  cudaStream_t side_ = nullptr;
  cudaEvent_t event_ = nullptr;
  cudaGraph_t graph_ = nullptr;
};

TEST_F(Graphs, RunNothingUntilLaunchedAndThenKeepTheirEdges) {
  for (const char* schedule : {"deferred", "eager"}) {
    setenv("HALOX_EMULATED_STREAMS", schedule, 1);
    *number_ = 0;
    begin();
    append(origin_, 1);
    order(origin_, side_);
    append(side_, 2);
    order(side_, origin_);
    append(origin_, 3);
    EXPECT_EQ(*number_, 0);
    EXPECT_EQ(end_and_launch(2), 123123);
  }
}

TEST_F(Graphs, ShowAMissingEdgeUnderOneScheduleOrTheOther) {
  for (const auto& [schedule, number] : {std::pair{"deferred", 21}, std::pair{"eager", 12}}) {
    setenv("HALOX_EMULATED_STREAMS", schedule, 1);
    begin();
    order(origin_, side_);
    append(side_, 1);
    append(origin_, 2);
    order(side_, origin_);
    EXPECT_EQ(end_and_launch(1), number);
  }
}

TEST_F(Graphs, MustJoinEveryStreamAndEndWhereTheyBegan) {
  EXPECT_EQ(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal), cudaErrorStreamCaptureUnsupported);
  begin();
  order(origin_, side_);
  append(side_, 1);
  EXPECT_EQ(end(), cudaErrorStreamCaptureUnjoined);
  begin();
  order(origin_, side_);
  EXPECT_EQ(cudaStreamEndCapture(side_, &graph_), cudaErrorStreamCaptureUnmatched);
  EXPECT_EQ(end(), cudaErrorStreamCaptureInvalidated);
}

TEST_F(Graphs, AreSpoiltByACallThatWaitsOrReachesOutside) {
  const auto expect_spoilt_by = [&](cudaError_t error, const std::function<cudaError_t()>& call) {
    begin();
    EXPECT_EQ(call(), error);
    EXPECT_EQ(end(), cudaErrorStreamCaptureInvalidated);
    EXPECT_EQ(graph_, nullptr);
  };
  void* memory = nullptr;
  expect_spoilt_by(cudaErrorStreamCaptureUnsupported, [&] { return cudaStreamSynchronize(origin_); });
  expect_spoilt_by(cudaErrorStreamCaptureUnsupported, [&] { return cudaStreamQuery(origin_); });
  expect_spoilt_by(cudaErrorStreamCaptureUnsupported, cudaDeviceSynchronize);
  expect_spoilt_by(cudaErrorStreamCaptureUnsupported, [&] { return cudaMalloc(&memory, 4); });
  expect_spoilt_by(cudaErrorStreamCaptureIsolation, [&] { return order(side_, origin_); });
  expect_spoilt_by(cudaErrorStreamCaptureImplicit, [&] { return order(origin_, nullptr); });
  expect_spoilt_by(cudaErrorCapturedEvent, [&] {
    cudaEventRecord(event_, origin_);
    return cudaEventQuery(event_);
  });
  EXPECT_EQ(cudaEventSynchronize(event_), cudaErrorCapturedEvent);
}

}  // namespace
