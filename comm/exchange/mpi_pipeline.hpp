// The halo exchange through MPI: pack, wait for the pack, send, receive, unpack. All MPI methods share it.
//
// A kernels::Queue is a CUDA stream, and its markers are events. For host arrays it does its work at once.
#pragma once

#include "comm/exchange/staging.hpp"
#include "comm/methods/registry.hpp"
#include "comm/plan/packing.hpp"
#include "halox/options.hpp"

namespace halox::detail {

class MpiPipeline {
 public:
  /// Collective. Chooses the method and its buffers. The device of `setup` must outlive the pipeline.
  MpiPipeline(const MethodSetup& setup, const Packing& packing, const Options& options);
  MpiPipeline(const MpiPipeline&) = delete;
  MpiPipeline& operator=(const MpiPipeline&) = delete;
  ~MpiPipeline();

  [[nodiscard]] const Path& path() const { return path_; }

  // `arrays` are numbered as in the packing; the last is a place for the buffer. `stream` is the caller's.
  void start(std::span<std::byte*> arrays, Stream stream, Counters& counters);
  void progress();
  void wait(std::span<std::byte*> arrays, Stream stream, Counters& counters);

 private:
  /// A message, or one partition of it for a method that has several.
  struct Part {
    std::size_t link = 0;
    int partition = 0;
    std::size_t marker = 0;  ///< The queue reaches it once this part is in the method's outbox.
  };

  void pack(std::span<std::byte*> arrays);
  void copy_to_host();
  bool is_packed(const Part& part);
  void wait_until_packed(const Part& part);
  void send(const Part& part);
  void send_what_is_packed();
  void post_receives();
  void wait_for_neighbors();
  void unpack(std::span<std::byte*> arrays);

  void prepare(const MethodSetup& setup, const Packing& packing, bool stages);

  int rank_;
  Poller poller_;
  Path path_;
  OwnedMethod method_;
  std::optional<Staging> staging_;  ///< Only where the arrays are on the device and MPI sees host memory.

  std::unique_ptr<kernels::Queue> queue_;
  std::vector<std::unique_ptr<kernels::CopyList>> packs_;  ///< One for each partition, or one for all when staging.
  std::unique_ptr<kernels::CopyList> unpack_;
  std::vector<Part> parts_;  ///< In the order of sending: the first partition of every link, then the second.

  /// How far the exchange in flight has come.
  struct Progress {
    bool receives_are_posted = false;
    std::size_t markers_enqueued = 0;
    std::size_t markers_reached = 0;
    std::size_t parts_sent = 0;
  } so_far_;
};

}  // namespace halox::detail
