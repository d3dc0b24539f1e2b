// One exchange's state, and the lanes that its links take: MPI's, a stream's, or for ipc across nodes both.
#pragma once

#include "comm/mpi_lane.hpp"
#include "comm/stream_lane.hpp"

namespace halox::detail {

class Route {
 public:
  /// Collective.
  Route(MPI_Comm comm, const Plan& plan, std::span<const Field> fields, const Options& options);

  void start(std::span<const Field> fields, Stream stream);
  void progress();
  void wait();
  void finish();

  /// Returns the call that launches the graph.
  std::function<void()> capture(Stream stream, const std::function<void()>& enqueue);
  [[nodiscard]] bool can_be_captured() const { return can_be_captured_; }

  /// Whether the owner of a dropped Pending may still wait for it.
  [[nodiscard]] bool can_wait() const { return state_ == State::in_flight && clean_exit_(); }

  [[nodiscard]] const Box& interior() const { return interior_; }
  [[nodiscard]] const std::vector<Box>& rim() const { return rim_; }
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  enum class State { idle, in_flight, failed };

  void make_both_lanes(MethodSetup setup, Plan plan, std::span<const Field> fields, Options options);
  void expect(State state) const;
  void take_addresses(std::span<const Field> fields);
  /// Does `work` in the state `before`. If that throws, the route has failed for good.
  template <class Work>
  void change(State before, State after, Work work);

  Box interior_;
  std::vector<Box> rim_;
  std::vector<Field> expected_;
  std::unique_ptr<kernels::Device> device_;
  // The stream's lane ends first, since freeing the other's memory would wait for it without a deadline.
  std::unique_ptr<MpiLane> by_mpi_;
  std::unique_ptr<StreamLane> in_stream_;
  Path path_;
  bool can_be_captured_ = false;

  State state_ = State::idle;
  std::vector<std::byte*> arrays_;
  Stream stream_;
  Counters counters_;
  CleanExit clean_exit_;
};

}  // namespace halox::detail
