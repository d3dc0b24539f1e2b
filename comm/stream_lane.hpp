// The links that a method in a stream carries. start() enqueues the whole exchange, and the host waits for none of it.
#pragma once

#include "comm/packing.hpp"
#include "comm/stream_order.hpp"
#include "halox/exchange.hpp"

namespace halox::detail {

class StreamLane {
 public:
  /// Collective. Takes from `packing` the neighbours that the method carries, and the rank's copies to itself.
  StreamLane(const MethodSetup& setup, Packing& packing, const Options& options);
  StreamLane(const StreamLane&) = delete;
  StreamLane& operator=(const StreamLane&) = delete;
  ~StreamLane();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const std::string& why_not_all() const { return method_->why_not_all(); }
  [[nodiscard]] Backlog& backlog() { return *backlog_; }

  /// `arrays` are numbered as in the packing; the last is a place for the buffer.
  void start(std::span<std::byte*> arrays, Stream stream);
  void wait(Stream stream) { order_->queue().precede(stream); }
  /// Calls `launch`, which puts a graph of this lane's exchanges in `stream`.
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
