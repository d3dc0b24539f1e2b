// The halo exchange of `ipc` and `nccl`, whose transfers are work in a CUDA stream. start() enqueues the pack, the
// transfer and the unpack one behind the other, so the host waits for none of them.
#pragma once

#include "comm/exchange/stream_order.hpp"
#include "comm/plan/packing.hpp"
#include "halox/options.hpp"

namespace halox::detail {

class StreamPipeline {
 public:
  /// Collective. Takes from `packing` the neighbours that the method carries, and the rank's copies to itself.
  StreamPipeline(const MethodSetup& setup, Packing& packing, const Options& options);
  StreamPipeline(const StreamPipeline&) = delete;
  StreamPipeline& operator=(const StreamPipeline&) = delete;
  ~StreamPipeline();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const std::string& why_not_all() const { return method_->why_not_all(); }
  [[nodiscard]] Backlog& backlog() { return *backlog_; }

  /// `arrays` are numbered as in the packing; the last is a place for the buffer.
  void start(std::span<std::byte*> arrays, Stream stream);
  void wait(Stream stream) { order_->queue().precede(stream); }
  /// Calls `launch`, which puts a graph of this pipeline's exchanges in `stream`.
  void replay(const std::function<void()>& launch, Stream stream);

 private:
  Path path_;
  std::shared_ptr<StreamOrder> order_;
  OwnedStreamMethod method_;
  std::unique_ptr<Backlog> backlog_;
  std::unique_ptr<kernels::CopyList> pack_;
  std::unique_ptr<kernels::CopyList> unpack_;
};

}  // namespace halox::detail
