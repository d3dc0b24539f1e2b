// One exchange's state, and the lanes that its links take: MPI's, a stream's, or for ipc across nodes both.
#pragma once

#include "comm/mpi_lane.hpp"
#include "comm/stream_lane.hpp"
#include "comm/sums.hpp"

namespace halox::detail {

class Route {
 public:
  /// Collective. With `sums`, it is a reverse exchange, and wait() ends with those.
  Route(MPI_Comm comm, Packing packing, const Options& options, std::shared_ptr<Counters> counters,
        std::optional<SumOrder> sums = {});

  /// Throws UsageError if it is in flight, or cannot be used at all.
  void expect_idle() const { expect(State::idle); }
  /// Has the counters tell of this route's messages.
  void count_as_latest();

  void start(std::span<const Field> fields, Stream stream);
  void progress();
  void wait();
  void finish();

  /// Returns the call that launches the graph.
  std::function<void()> capture(Stream stream, const std::function<void()>& enqueue);
  [[nodiscard]] bool can_be_captured() const { return can_be_captured_; }

  [[nodiscard]] bool has_mpi_lane() const { return by_mpi_ != nullptr; }
  /// Whether the owner of a dropped Pending may still wait for it.
  [[nodiscard]] bool can_wait() const { return state_ == State::in_flight && clean_exit_(); }

  [[nodiscard]] kernels::Device& device() { return *device_; }
  [[nodiscard]] const Path& path() const { return path_; }

 private:
  enum class State { idle, in_flight, failed };

  void make_both_lanes(MethodSetup setup, Packing& packing, Options options);
  void expect(State state) const;
  /// Does `work` in the state `before`. If that throws, the route has failed for good.
  template <class Work>
  void change(State before, State after, Work work);

  std::unique_ptr<kernels::Device> device_;
  std::unique_ptr<Sums> sums_;
  // The stream's lane ends first, since freeing the other's memory would wait for it without a deadline.
  std::unique_ptr<MpiLane> by_mpi_;
  std::unique_ptr<StreamLane> in_stream_;
  Path path_;
  bool can_be_captured_ = false;
  Index messages_ = 0;
  Index bytes_ = 0;

  State state_ = State::idle;
  std::vector<std::byte*> arrays_;
  Stream stream_;
  std::shared_ptr<Counters> counters_;
  CleanExit clean_exit_;
};

}  // namespace halox::detail
