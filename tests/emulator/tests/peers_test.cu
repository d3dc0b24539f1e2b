// What joins two processes: CUDA IPC, flags in a stream, and NCCL. Here halox's own calls drive them.
#include <cuda_runtime.h>
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "comm/platform/nccl_library.hpp"
#include "halox/error.hpp"
#include "kernels/runtime/ipc.hpp"
#include "tests/emulator/stop.hpp"

#if __has_include(<nccl.h>)
#include <nccl.h>
static_assert(halox::detail::Nccl::uint8 == ncclUint8 && sizeof(halox::detail::Nccl::UniqueId) == sizeof(ncclUniqueId));
static_assert(sizeof(halox::detail::Nccl::Result) == sizeof(ncclResult_t) && ncclSuccess == 0);
#endif

namespace {

using halox::detail::Nccl;
using halox::detail::nccl;
using halox::kernels::FlagStep;

constexpr auto set = FlagStep::Kind::write;
constexpr auto await = FlagStep::Kind::wait_for;
constexpr Nccl::Result invalid_argument = 4;
constexpr Nccl::Result invalid_usage = 5;

std::uint32_t* device_words(std::uint32_t first, std::uint32_t second) {
  const std::array words{first, second};
  std::uint32_t* memory = nullptr;
  cudaMalloc(&memory, sizeof words);
  cudaMemcpy(memory, words.data(), sizeof words, cudaMemcpyDefault);
  cudaDeviceSynchronize();
  return memory;
}

std::uint32_t word_at(const std::uint32_t* place) {
  std::uint32_t word = 0;
  EXPECT_EQ(cudaMemcpy(&word, place, sizeof word, cudaMemcpyDefault), cudaSuccess);
  return word;
}

bool stands_still(cudaStream_t stream) {
  for (int poll = 0; poll < 300; ++poll) {
    if (cudaStreamQuery(stream) != cudaErrorNotReady) return false;
  }
  return true;
}

/// Runs `parent` beside a copy of this process that runs `child`. Each test does so in a process of its own, which
/// has no threads yet, and need not clean up.
[[noreturn]] void side_by_side(const std::function<void()>& parent, const std::function<void()>& child) {
  alarm(30);
  const pid_t forked = fork();
  if (forked == 0) alarm(30);
  (forked == 0 ? child : parent)();
  int status = 0;
  if (forked != 0) waitpid(forked, &status, 0);
  std::_Exit(status != 0 || testing::Test::HasFailure() ? 1 : 0);
}

const testing::ExitedWithCode both_pass(0);

std::uint32_t* mapped(const cudaIpcMemHandle_t& handle) {
  void* memory = nullptr;
  EXPECT_EQ(cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess), cudaSuccess);
  return static_cast<std::uint32_t*>(memory);
}

/// The child answers a flag with another, though its host makes no more calls.
[[noreturn]] void signal_both_ways(const std::function<void(std::uint32_t*)>& while_mapped) {
  std::uint32_t* const flags = device_words(0, 0);
  cudaIpcMemHandle_t handle{};
  cudaIpcGetMemHandle(&handle, flags + 1);
  side_by_side(
      [&] {
        halox::kernels::enqueue({{set, flags, 7}, {await, flags + 1, 8}}, {});
        EXPECT_EQ(word_at(flags + 1), 8U);
        while_mapped(flags);
      },
      [&] {
        std::uint32_t* const theirs = mapped(handle);
        halox::kernels::enqueue({{await, theirs, 7}, {set, theirs + 1, 8}}, {});
        std::this_thread::sleep_for(std::chrono::seconds(1));
      });
}

TEST(IpcDeathTest, MapsTheWholeAllocationWhichMustOutliveThat) {
  EXPECT_EXIT(signal_both_ways([](std::uint32_t*) {}), both_pass, "");
  EXPECT_EXIT(signal_both_ways(cudaFree), testing::ExitedWithCode(emulator::cannot_emulate_status),
              "another process has mapped");
}

TEST(Ipc, RefusesWhatCudaRefuses) {
  std::uint32_t on_host = 0;
  std::uint32_t* const words = device_words(0, 0);
  void* memory = nullptr;
  cudaIpcMemHandle_t handle{};
  EXPECT_EQ(cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaIpcGetMemHandle(&handle, &on_host), cudaErrorInvalidValue);
  EXPECT_EQ(cudaIpcGetMemHandle(&handle, words), cudaSuccess);
  EXPECT_EQ(cudaIpcOpenMemHandle(&memory, handle, 0), cudaErrorInvalidValue);
  EXPECT_EQ(cudaIpcOpenMemHandle(&memory, handle, cudaIpcMemLazyEnablePeerAccess), cudaErrorDeviceUninitialized);
  EXPECT_EQ(cudaIpcCloseMemHandle(words), cudaErrorInvalidValue);
  EXPECT_THROW(halox::kernels::enqueue({{set, &on_host, 1}}, {}), halox::DeviceError);
  EXPECT_EQ(cudaFree(words), cudaSuccess);
}

TEST(Flags, HoldUpOneStreamAndNoOther) {
  std::uint32_t* const flags = device_words(0, 0);
  cudaStream_t waiting = nullptr;
  cudaStreamCreateWithFlags(&waiting, cudaStreamNonBlocking);
  std::vector<FlagStep> more_than_a_batch(300, {await, flags, 1});
  more_than_a_batch.push_back({set, flags + 1, 5});
  halox::kernels::enqueue(more_than_a_batch, {waiting});
  EXPECT_TRUE(stands_still(waiting));
  EXPECT_EQ(word_at(flags + 1), 0U);
  halox::kernels::enqueue({{set, flags, 1}}, {});
  EXPECT_EQ(cudaStreamSynchronize(waiting), cudaSuccess);
  EXPECT_EQ(word_at(flags + 1), 5U);
  cudaStreamDestroy(waiting);
  cudaFree(flags);
}

struct NcclRank {
  int rank;
  Nccl::Result joined = 0;
  Nccl::Comm comm = nullptr;
  std::uint32_t* words = nullptr;

  void send_and_receive(std::size_t bytes_sent = 4) const {
    EXPECT_EQ(nccl().send(words, bytes_sent, Nccl::uint8, 1 - rank, comm, nullptr), 0);
    EXPECT_EQ(nccl().recv(words + 1, 4, Nccl::uint8, 1 - rank, comm, nullptr), 0);
  }
};

[[noreturn]] void on_two_nccl_ranks(int gpus, const std::function<void(const NcclRank&)>& body) {
  setenv("HALOX_EMULATED_GPUS", "2", 1);
  Nccl::UniqueId id{};
  nccl().get_unique_id(&id);
  const auto run = [&](NcclRank self) {
    cudaSetDevice(self.rank % gpus);
    self.words = device_words(10 + self.rank, 0);
    self.joined = nccl().comm_init_rank(&self.comm, 2, id, self.rank);
    body(self);
  };
  side_by_side([&] { run({0}); }, [&] { run({1}); });
}

TEST(NcclDeathTest, AGroupMovesTogether) {
  const auto swap = [](const NcclRank& self) {
    nccl().group_start();
    self.send_and_receive();
    nccl().group_end();
    EXPECT_EQ(word_at(self.words + 1), 11U - self.rank);
  };
  EXPECT_EXIT(on_two_nccl_ranks(2, swap), both_pass, "");
}

TEST(NcclDeathTest, TwoRanksThatSendFirstWaitForEver) {
  const auto swap = [](const NcclRank& self) {
    self.send_and_receive();
    EXPECT_TRUE(stands_still(nullptr));
  };
  EXPECT_EXIT(on_two_nccl_ranks(2, swap), both_pass, "");
}

const testing::ExitedWithCode stops(emulator::cannot_emulate_status);

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

TEST(NcclDeathTest, RefusesACapturedSendToAnUncapturedReceive) {
  const auto mix = [](const NcclRank& self) {
    cudaStream_t stream = new_stream();
    if (self.rank == 1) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);  // Its receive never ends.
      nccl().recv(self.words, 4, Nccl::uint8, 0, self.comm, stream);
    } else {
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t instance = nullptr;
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
      nccl().send(self.words, 4, Nccl::uint8, 1, self.comm, stream);
      cudaStreamEndCapture(stream, &graph);
      cudaGraphInstantiateWithFlags(&instance, graph, 0);
      cudaGraphLaunch(instance, stream);
    }
    cudaStreamSynchronize(stream);
  };
  EXPECT_EXIT(on_two_nccl_ranks(2, mix), stops, "both be uncaptured");
}

TEST(NcclDeathTest, RefusesTwoCommunicatorsThatNothingOrders) {
  const auto use_two = [](cudaStream_t first, cudaStream_t second) {
    std::uint32_t* const words = device_words(1, 0);
    for (cudaStream_t stream : {first, second}) {
      Nccl::UniqueId id{};
      Nccl::Comm comm = nullptr;
      nccl().get_unique_id(&id);
      nccl().comm_init_rank(&comm, 1, id, 0);
      nccl().group_start();
      nccl().send(words, 4, Nccl::uint8, 0, comm, stream);
      nccl().recv(words + 1, 4, Nccl::uint8, 0, comm, stream);
      nccl().group_end();
    }
    std::_Exit(cudaStreamSynchronize(second));
  };
  EXPECT_EXIT(use_two(nullptr, nullptr), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(use_two(new_stream(), new_stream()), stops, "nothing orders their work");
}

TEST(NcclDeathTest, RefusesASharedGpuBadArgumentsAndUnequalSizes) {
  EXPECT_EXIT(on_two_nccl_ranks(1, [](const NcclRank& self) { EXPECT_EQ(self.joined, invalid_usage); }), both_pass, "");
  const auto misuse = [](const NcclRank& self) {
    EXPECT_EQ(nccl().send(self.words, 4, Nccl::uint8, 2, self.comm, nullptr), invalid_argument);
    EXPECT_EQ(nccl().send(&self, 4, Nccl::uint8, 0, self.comm, nullptr), invalid_argument);
    EXPECT_EQ(nccl().group_end(), invalid_usage);
    nccl().group_start();
    self.send_and_receive(8);
    nccl().group_end();
    for (Nccl::Result late = 0; late != invalid_usage; nccl().comm_get_async_error(self.comm, &late)) {
      ASSERT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
    }
  };
  EXPECT_EXIT(on_two_nccl_ranks(2, misuse), both_pass, "");
}

}  // namespace
