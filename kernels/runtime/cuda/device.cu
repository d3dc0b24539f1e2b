// Device memory, and the high-priority stream that halos travel in.
#include <bit>
#include <map>

#include "kernels/runtime/cuda/runtime.cuh"
#include "kernels/runtime/device.hpp"

namespace halox::kernels {
namespace {

constexpr int fill_threads = 256;

struct FillArguments {
  std::uint64_t* words;
  Index count;
  std::uint64_t pattern;
};

__global__ void __launch_bounds__(fill_threads) fill_words(const FillArguments arguments) {
  const Index n = Index{blockIdx.x} * fill_threads + threadIdx.x;
  if (n < arguments.count) arguments.words[n] = arguments.pattern;
}

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(std::size_t markers) {
    while (markers_.size() < markers) markers_.push_back(make_event());
  }

  Stream stream() override { return {stream_.get()}; }

  std::unique_ptr<CopyList> prepare(std::vector<BoxCopy> copies) override {
    return make_cuda_copy_list(copies, stream_.get());
  }

  std::unique_ptr<CopyList> prepare_sums(std::vector<BoxCopy> sums, Field::Number number) override {
    return make_cuda_sum_list(sums, number, stream_.get());
  }

  void copy(std::byte* to, const std::byte* from, Index bytes) override {
    if (bytes > 0) copy_async(to, from, bytes, stream_.get());
  }

  void follow(Stream stream) override { order(static_cast<cudaStream_t>(stream.handle), stream_.get(), link_); }
  void precede(Stream stream) override { order(stream_.get(), static_cast<cudaStream_t>(stream.handle), link_); }

  void mark_in(Stream stream, std::size_t marker) override {
    record(markers_[marker], static_cast<cudaStream_t>(stream.handle));
  }

  bool reached(std::size_t marker) override { return has_happened(markers_[marker]); }

  void wait(std::size_t marker) override {
    check(cudaEventSynchronize(markers_[marker].get()), "cudaEventSynchronize");
  }

 private:
  // With a higher priority, packing and unpacking need not wait for the blocks of a long stencil kernel.
  OwnedStream stream_ = make_stream(Priority::high);
  Event link_ = make_event();
  std::vector<Event> markers_;
};

class CudaDevice final : public Device {
 public:
  [[nodiscard]] int gpu() const override { return gpu_; }

  Buffer allocate(Index bytes) override { return zeroed(allocate_uninitialized(bytes), bytes); }

  // Sizes are powers of two, so that the pool stays small however many different ones are asked for.
  Buffer allocate_from_pool(Index bytes) override {
    static auto& by_gpu_and_size = *new std::map<std::pair<int, Index>, std::vector<std::byte*>>;
    const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(bytes)));
    std::vector<std::byte*>& unused = by_gpu_and_size[{gpu_, size}];
    if (unused.empty()) unused.push_back(allocate_uninitialized(size).release());
    Buffer buffer(unused.back(), [&unused](std::byte* memory) { unused.push_back(memory); });
    unused.pop_back();
    return zeroed(std::move(buffer), bytes);
  }

  Buffer pin(std::byte* host, Index bytes) override {
    if (bytes == 0) return {};
    const cudaError_t status = cudaHostRegister(host, bytes, cudaHostRegisterDefault);
    if (status == cudaSuccess) return {host, [](std::byte* pinned) { cudaHostUnregister(pinned); }};
    cudaGetLastError();
    // Memory that MPI has pinned serves as well, but CUDA says the same where it has pinned only a part.
    if (status != cudaErrorHostMemoryAlreadyRegistered || !is_pinned(host) || !is_pinned(host + bytes - 1)) {
      pin_failure_ = "cudaHostRegister of " + size_text(bytes) + " failed: " + cudaGetErrorString(status);
    }
    return {};
  }

  [[nodiscard]] std::string pin_failure() const override { return pin_failure_; }

  std::unique_ptr<Queue> make_queue(std::size_t markers) override { return std::make_unique<CudaQueue>(markers); }

  bool can_reach(const std::byte* memory) override {
    cudaPointerAttributes pointer{};
    check(cudaPointerGetAttributes(&pointer, memory), "cudaPointerGetAttributes");
    // Another GPU's memory has a device pointer, for the current GPU, only once peer access is enabled.
    const bool is_a_peers = pointer.devicePointer != nullptr && number_of_current_gpu() == gpu_;
    if (pointer.type == cudaMemoryTypeDevice) return pointer.device == gpu_ || is_a_peers;
    if (pointer.type != cudaMemoryTypeUnregistered) return true;
    int reads_all_host_memory = 0;  // As a Grace Hopper does.
    check(cudaDeviceGetAttribute(&reads_all_host_memory, cudaDevAttrPageableMemoryAccess, gpu_),
          "cudaDeviceGetAttribute");
    return reads_all_host_memory != 0;
  }

  void synchronize() override { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

  void fill(std::byte* memory, Index bytes, std::uint64_t pattern) override {
    const FillArguments arguments{reinterpret_cast<std::uint64_t*>(memory), bytes / Index{sizeof pattern}, pattern};
    if (arguments.count == 0) return;
    launch(fill_words, divide_up(arguments.count, fill_threads), dim3(fill_threads), stream_.get(), arguments);
    kernels::synchronize(stream_.get());
  }

  void upload(const Field& to, const Field& host, const Box& box) override {
    copy(to, host, box, cudaMemcpyHostToDevice);
  }

  void download(const Field& host, const Field& from, const Box& box) override {
    copy(host, from, box, cudaMemcpyDeviceToHost);
  }

 private:
  Buffer zeroed(Buffer buffer, Index bytes) {
    check(cudaMemsetAsync(buffer.get(), 0, bytes, stream_.get()), "cudaMemsetAsync");
    kernels::synchronize(stream_.get());
    return buffer;
  }

  void copy(const Field& to, const Field& from, const Box& box, cudaMemcpyKind direction) {
    if (box.empty()) return;
    const Index row_bytes = box.extent(0) * to.element_bytes;
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      const CopyEnd target = copy_end(0, to, {box.lo[0], box.lo[1], z});
      const CopyEnd source = copy_end(0, from, {box.lo[0], box.lo[1], z});
      std::byte* const first_to = to.data + target.offset;
      const std::byte* const first_from = from.data + source.offset;
      if (box.extent(1) > 1) {  // A 2-D copy refuses the pitch of a very long row.
        const cudaError_t status = cudaMemcpy2DAsync(first_to, target.row_pitch, first_from, source.row_pitch,
                                                     row_bytes, box.extent(1), direction, stream_.get());
        if (status != cudaErrorInvalidValue) {
          check(status, "a copy between host and device");
          continue;
        }
        cudaGetLastError();  // The plane may be pinned in part.
      }
      for (Index row = 0; row < box.extent(1); ++row) {
        copy_async(first_to + row * target.row_pitch, first_from + row * source.row_pitch, row_bytes, stream_.get());
      }
    }
    kernels::synchronize(stream_.get());
  }

  static bool is_pinned(const std::byte* host) {
    cudaPointerAttributes pointer{};
    check(cudaPointerGetAttributes(&pointer, host), "cudaPointerGetAttributes");
    return pointer.type == cudaMemoryTypeHost;
  }

  static int number_of_current_gpu() {
    int gpu = 0;
    check(cudaGetDevice(&gpu), "cudaGetDevice");
    return gpu;
  }

  int gpu_ = number_of_current_gpu();
  OwnedStream stream_ = make_stream(Priority::normal);
  std::string pin_failure_;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device() { return std::make_unique<CudaDevice>(); }

}  // namespace halox::kernels
