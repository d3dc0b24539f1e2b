// Memory and copies, on the CPU or a GPU. This is all that the halo exchange needs of a back end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/runtime/copies.hpp"

namespace halox::kernels {

/// Owns memory, or the pinning of someone else's.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// For a message about an allocation. Rounds up.
inline std::string size_text(Index bytes) {
  const Index kibibytes = (std::max<Index>(bytes, 1) + 1023) / 1024;
  return kibibytes < 1024 ? std::to_string(kibibytes) + " KiB" : std::to_string((kibibytes + 1023) / 1024) + " MiB";
}

/// Strided copies that are prepared once and then run together, in any order.
class CopyList {
 public:
  virtual ~CopyList() = default;
  virtual void run(std::span<std::byte* const> arrays) = 0;
};

/// Work that runs in order: later on a GPU (a high-priority stream), at once on the CPU.
class Queue {
 public:
  virtual ~Queue() = default;

  /// For work that others enqueue here.
  virtual Stream stream() = 0;

  /// Copies that run in this queue. The queue must outlive them; their lists of rows need not.
  virtual std::unique_ptr<CopyList> prepare(std::vector<BoxCopy> copies) = 0;
  /// The same, where array number `outbox` is for another rank to read.
  virtual std::unique_ptr<CopyList> prepare_pack(std::vector<BoxCopy> copies, Index /*outbox*/) {
    return prepare(std::move(copies));
  }
  /// The same, but each adds its source to its target. No two targets may overlap.
  virtual std::unique_ptr<CopyList> prepare_sums(std::vector<BoxCopy> sums, Field::Number number) = 0;
  virtual void copy(std::byte* to, const std::byte* from, Index bytes) = 0;

  /// Later work in this queue waits for what `stream` holds now.
  virtual void follow(Stream stream) = 0;
  /// Later work in `stream` waits for what this queue holds now.
  virtual void precede(Stream stream) = 0;

  /// Markers let the host learn that the work before them is done.
  virtual void mark_in(Stream stream, std::size_t marker) = 0;
  void mark(std::size_t marker) { mark_in(stream(), marker); }
  virtual bool reached(std::size_t marker) = 0;
  virtual void wait(std::size_t marker) = 0;

  /// Waits for all work in this queue and in `stream`. Uses marker 0.
  void finish(Stream stream = {}) {
    follow(stream);
    mark(0);
    wait(0);
  }
};

class Device {
 public:
  virtual ~Device() = default;

  /// Its number among the visible GPUs; -1 for the CPU.
  [[nodiscard]] virtual int gpu() const { return -1; }

  /// Zeroed, and aligned to at least a cache line.
  virtual Buffer allocate(Index bytes) = 0;
  /// The same, but a GPU never frees it: it serves a later call. No work may be using it when the result goes.
  virtual Buffer allocate_from_pool(Index bytes) { return allocate(bytes); }
  /// Lets this device copy to and from host memory asynchronously while the result lives.
  virtual Buffer pin(std::byte* host, Index bytes) = 0;
  /// Why pin() last failed, if it did. Copies then still work, but the host waits for each.
  [[nodiscard]] virtual std::string pin_failure() const { return {}; }
  virtual std::unique_ptr<Queue> make_queue(std::size_t markers) = 0;
  /// False if touching `memory` from this device would fault. Too slow to ask at every exchange.
  virtual bool can_reach(const std::byte* memory) = 0;

  /// Waits for all the work that this process has given the device, in any stream.
  virtual void synchronize() {}

  // These three are complete when they return. Work on what they touch must have finished before.
  virtual void fill(std::byte* memory, Index bytes, std::uint64_t pattern) = 0;
  virtual void upload(const Field& to, const Field& host, const Box& box) = 0;
  virtual void download(const Field& host, const Field& from, const Box& box) = 0;
};

/// `threads` share large copies, and touch new memory first so that it lands on their NUMA nodes.
std::unique_ptr<Device> make_cpu_device(int threads);
/// The calling thread's current GPU.
std::unique_ptr<Device> make_cuda_device();

}  // namespace halox::kernels
