// The life of one exchange: pack, stage, send, receive, unpack. Staging is written here once, for every method.
#pragma once

#include "comm/capability/decision.hpp"
#include "comm/plan/plan.hpp"
#include "halox/exchange.hpp"

namespace halox::detail {

class Route {
 public:
  /// Collective.
  Route(MPI_Comm comm, const Plan& plan, std::span<const Field> fields, const Options& options);
  Route(const Route&) = delete;
  Route& operator=(const Route&) = delete;
  ~Route();

  void start(std::span<const Field> fields, Stream stream);
  void progress();
  void wait();

  /// Whether the owner of a dropped Pending may still wait for it.
  [[nodiscard]] bool can_wait() const { return state_ == State::in_flight && clean_exit_(); }

  [[nodiscard]] const Box& interior() const { return interior_; }
  [[nodiscard]] const std::vector<Box>& rim() const { return rim_; }
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  enum class State { idle, in_flight, failed };
  enum class Blocking { no, yes };

  void prepare_packing(const Plan& plan, std::span<const Field> fields, bool staging);
  void expect(State state) const;
  void take_addresses(std::span<const Field> fields);
  void send_ready_messages(Blocking blocking);
  void upload_arrivals();
  void upload(std::size_t link, const std::byte* message);

  int rank_;
  Box interior_;
  std::vector<Box> rim_;
  std::vector<Field> expected_;
  std::unique_ptr<kernels::Device> device_;
  Traffic traffic_;
  Poller poller_;

  Path path_;
  OwnedMethod method_;
  kernels::Buffer device_outbox_;  // These two exist only when staging.
  kernels::Buffer device_inbox_;

  std::unique_ptr<kernels::Queue> queue_;
  std::unique_ptr<kernels::CopyList> pack_;
  std::unique_ptr<kernels::CopyList> unpack_;

  State state_ = State::idle;
  std::vector<std::byte*> arrays_;
  std::vector<bool> uploaded_;  ///< By link: its staged message is on its way to the device.
  Stream stream_;
  bool opened_ = false;
  std::size_t sent_ = 0;
  Counters counters_;
  CleanExit clean_exit_;
};

}  // namespace halox::detail
