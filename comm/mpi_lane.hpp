// The links that MPI carries: pack, stage, send, receive, unpack. Staging is written here once, for every method.
#pragma once

#include "comm/methods/registry.hpp"
#include "comm/packing.hpp"
#include "halox/exchange.hpp"

namespace halox::detail {

class MpiLane {
 public:
  /// Collective. Chooses the method and its buffers. The device of `setup` must outlive the lane.
  MpiLane(const MethodSetup& setup, const Packing& packing, const Options& options);
  MpiLane(const MpiLane&) = delete;
  MpiLane& operator=(const MpiLane&) = delete;
  ~MpiLane();

  [[nodiscard]] const Path& path() const { return path_; }

  // `arrays` are numbered as in the packing; the last is a place for the buffer.
  void start(std::span<std::byte*> arrays, Stream stream, Counters& counters);
  void progress();
  void wait(std::span<std::byte*> arrays, Stream stream, Counters& counters);

 private:
  enum class Blocking { no, yes };

  void prepare_packing(kernels::Device& device, const Packing& packing, bool staging);
  void stage();
  void send_ready_pieces(Blocking blocking);
  void wait_for_marker(std::size_t marker);
  void upload_arrivals();
  void upload(std::size_t link, const std::byte* message);

  int rank_;
  Traffic traffic_;
  Poller poller_;

  Path path_;
  OwnedMethod method_;
  int partitions_;
  kernels::Buffer device_outbox_;  // These two exist only when staging.
  kernels::Buffer device_inbox_;

  std::unique_ptr<kernels::Queue> queue_;
  std::vector<std::unique_ptr<kernels::CopyList>> packs_;  ///< One for each partition, or for all when staging.
  std::unique_ptr<kernels::CopyList> unpack_;

  // A piece is a partition of a message. They go in order: the first of every link, then the second. Each has the
  // marker of its own number when staging, and otherwise that of its partition.
  std::size_t pieces_enqueued_ = 0;
  std::size_t pieces_sent_ = 0;
  std::vector<bool> uploaded_;  ///< By link: its staged message is on its way to the device.
  bool opened_ = false;
};

}  // namespace halox::detail
