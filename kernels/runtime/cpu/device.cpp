// Host memory, and a queue whose work is done as soon as it is given.
#include "kernels/runtime/device.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "halox/error.hpp"
#include "kernels/runtime/cpu/copy_list.hpp"
#include "kernels/runtime/cpu/parallel.hpp"

namespace halox::kernels {
namespace {

constexpr Index page_bytes = 4096;
constexpr Index huge_page_bytes = Index{2} << 20U;

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(int threads) : threads_(threads) {}

  std::unique_ptr<CopyList> prepare(std::vector<BoxCopy> copies) override {
    return make_cpu_copy_list(std::move(copies), threads_);
  }
  std::unique_ptr<CopyList> prepare_pack(std::vector<BoxCopy> copies, Index outbox) override {
    return make_cpu_copy_list(std::move(copies), threads_, outbox);
  }
  std::unique_ptr<CopyList> prepare_sums(std::vector<BoxCopy> sums, Field::Number number) override {
    return make_cpu_sum_list(std::move(sums), number, threads_);
  }
  void copy(std::byte* to, const std::byte* from, Index bytes) override {
    parallel_ranges(threads_for(bytes, threads_), bytes,
                    [&](Index begin, Index end, int /*thread*/) { std::copy(from + begin, from + end, to + begin); });
  }
  void follow(Stream /*stream*/) override {}
  void precede(Stream /*stream*/) override {}
  Stream stream() override { return {}; }
  void mark_in(Stream /*stream*/, std::size_t /*marker*/) override {}
  bool reached(std::size_t /*marker*/) override { return true; }
  void wait(std::size_t /*marker*/) override {}

 private:
  int threads_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : threads_(threads) {}

  Buffer allocate(Index bytes) override {
    // Large arrays start at different places in a page, or the same cell of each would share a cache set.
    static std::atomic<Index> allocations = 0;
    const bool large = bytes >= huge_page_bytes / 2;
    const Index stagger = large ? allocations++ % 8 * 17 * cache_line_bytes : 0;
    const Index alignment = large ? huge_page_bytes : page_bytes;
    const Index total = round_up(std::max<Index>(bytes + stagger, 1), alignment);

    // Fresh pages are zero already, so calloc leaves them alone, and one store each puts them on a thread's NUMA node.
    std::size_t room = total + alignment;
    void* const owned = std::calloc(room, 1);
    if (owned == nullptr) {
      throw DeviceError("cannot allocate " + size_text(bytes) + " of host memory; use a smaller grid or more nodes");
    }
    void* aligned = owned;
    auto* const memory = static_cast<std::byte*>(std::align(alignment, total, aligned, room));
    if (large) madvise(memory, total, MADV_HUGEPAGE);  // A hint; it does no harm where it fails.
    parallel_ranges(threads_for(bytes, threads_), divide_up(bytes + stagger, page_bytes),
                    [&](Index begin, Index end, int /*thread*/) {
                      for (Index page = begin; page < end; ++page) {
                        static_cast<volatile std::byte*>(memory)[page * page_bytes] = std::byte{};
                      }
                    });
    return {memory + stagger, [owned](std::byte* /*staggered*/) { std::free(owned); }};
  }

  Buffer pin(std::byte* /*host*/, Index /*bytes*/) override { return {}; }

  std::unique_ptr<Queue> make_queue(std::size_t /*markers*/) override { return std::make_unique<CpuQueue>(threads_); }

  // A system call reports the fault that a load would die of. Asking CUDA would open a GPU in a run that needs none.
  bool can_reach(const std::byte* memory) override {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return true;
    const bool faults = write(ends[1], memory, 1) < 0 && errno == EFAULT;
    for (const int end : ends) close(end);
    return !faults;
  }

  void fill(std::byte* memory, Index bytes, std::uint64_t pattern) override {
    constexpr Index word = sizeof pattern;
    parallel_ranges(threads_for(bytes, threads_), bytes / word, [=](Index begin, Index end, int /*thread*/) {
      for (Index n = begin; n < end; ++n) std::memcpy(memory + n * word, &pattern, word);
    });
  }

  void upload(const Field& to, const Field& host, const Box& box) override { copy(to, host, box); }
  void download(const Field& host, const Field& from, const Box& box) override { copy(host, from, box); }

 private:
  void copy(const Field& to, const Field& from, const Box& box) const {
    make_cpu_copy_list({box_copy(copy_end(0, from, box.lo), copy_end(1, to, box.lo), box, to.element_bytes)}, threads_)
        ->run(std::array{from.data, to.data});
  }

  int threads_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace halox::kernels
