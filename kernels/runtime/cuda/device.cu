// Device memory, and the high-priority stream that halos travel in.
#include "kernels/runtime/cuda/copy_list.cuh"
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
    if (bytes == 0) return;
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "cudaMemcpyAsync");
  }

  void follow(Stream stream) override { order(static_cast<cudaStream_t>(stream.handle), stream_.get()); }
  void precede(Stream stream) override { order(stream_.get(), static_cast<cudaStream_t>(stream.handle)); }

  void mark_in(Stream stream, std::size_t marker) override {
    record(markers_[marker], static_cast<cudaStream_t>(stream.handle));
  }

  bool reached(std::size_t marker) override { return has_happened(markers_[marker]); }

  void wait(std::size_t marker) override {
    check(cudaEventSynchronize(markers_[marker].get()), "cudaEventSynchronize");
  }

 private:
  // A wait takes the event as it stands at the call, so one event can serve them all.
  void order(cudaStream_t first, cudaStream_t second) {
    record(link_, first);
    check(cudaStreamWaitEvent(second, link_.get(), 0), "cudaStreamWaitEvent");
  }

  // With a higher priority, packing and unpacking need not wait for the blocks of a long stencil kernel.
  OwnedStream stream_ = make_stream(Priority::high);
  Event link_ = make_event();
  std::vector<Event> markers_;
};

class CudaDevice final : public Device {
 public:
  Buffer allocate(Index bytes) override {
    Buffer buffer = allocate_uninitialized(bytes);
    check(cudaMemsetAsync(buffer.get(), 0, bytes, stream_.get()), "cudaMemsetAsync");
    synchronize(stream_.get());
    return buffer;
  }

  Buffer pin(std::byte* host, Index bytes) override {
    if (bytes == 0) return {};
    const cudaError_t status = cudaHostRegister(host, bytes, cudaHostRegisterDefault);
    if (status == cudaSuccess) return {host, [](std::byte* pinned) { cudaHostUnregister(pinned); }};
    cudaGetLastError();
    if (status != cudaErrorHostMemoryAlreadyRegistered) {  // By MPI, which serves as well.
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

  void fill(std::byte* memory, Index bytes, std::uint64_t pattern) override {
    const FillArguments arguments{reinterpret_cast<std::uint64_t*>(memory), bytes / Index{sizeof pattern}, pattern};
    if (arguments.count == 0) return;
    launch(fill_words, divide_up(arguments.count, fill_threads), dim3(fill_threads), stream_.get(), arguments);
    synchronize(stream_.get());
  }

  void upload(const Field& to, const Field& host, const Box& box) override {
    copy(to, host, box, cudaMemcpyHostToDevice);
  }

  void download(const Field& host, const Field& from, const Box& box) override {
    copy(host, from, box, cudaMemcpyDeviceToHost);
  }

 private:
  void copy(const Field& to, const Field& from, const Box& box, cudaMemcpyKind direction) {
    if (box.empty()) return;
    const Index row_bytes = box.extent(0) * to.element_bytes;
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      const CopyEnd target = copy_end(0, to, {box.lo[0], box.lo[1], z});
      const CopyEnd source = copy_end(0, from, {box.lo[0], box.lo[1], z});
      // A 2-D copy refuses the pitch of a very long row.
      check(
          box.extent(1) == 1
              ? cudaMemcpyAsync(to.data + target.offset, from.data + source.offset, row_bytes, direction, stream_.get())
              : cudaMemcpy2DAsync(to.data + target.offset, target.row_pitch, from.data + source.offset,
                                  source.row_pitch, row_bytes, box.extent(1), direction, stream_.get()),
          "a copy between host and device");
    }
    synchronize(stream_.get());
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
