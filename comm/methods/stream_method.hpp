// A method whose transfers are work in a CUDA stream. The host only enqueues them, so they can be part of a graph.
//
// One exchange is, all in one stream: before_packing(); pack into outbox(); transfer(); unpack from inbox();
// after_unpacking(). Every exchange enqueues the same work, on the same buffers.
#pragma once

#include "comm/methods/backlog.hpp"

namespace halox::detail {

class StreamMethod {
 public:
  /// Constructors and destructors of methods are collective.
  explicit StreamMethod(const MethodSetup& setup) : comm_(Communicator::duplicate(setup.comm)) {}
  StreamMethod(const StreamMethod&) = delete;
  StreamMethod& operator=(const StreamMethod&) = delete;
  virtual ~StreamMethod() = default;

  /// Those that it carries; MPI must carry the rest. Their offsets count from outbox() and inbox().
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  /// Why this rank has a link that it does not carry, or empty.
  [[nodiscard]] const std::string& why_not_all() const { return why_not_all_; }

  virtual std::byte* outbox() = 0;
  virtual std::byte* inbox() = 0;

  virtual void before_packing(Stream /*stream*/) {}
  virtual void transfer(Stream stream) = 0;
  virtual void after_unpacking(Stream /*stream*/) {}

  /// Throws DeviceError if a transfer has failed since it was enqueued.
  virtual void check_transfers() {}
  /// Ends the waits of one unfinished exchange, where there is no later one and no graph. The method is then spent.
  virtual void cancel() = 0;

  /// For this method's exchanges. The method must outlive it.
  std::unique_ptr<Backlog> make_backlog(const MethodSetup& setup, std::function<void()> halt) {
    std::vector<int> neighbors;
    for (const Link& link : links_) neighbors.push_back(link.rank);
    const auto while_waiting = [this] {
      check_transfers();
      if (mpi_is_running()) progress_mpi(comm_);  // A graph or a static exchange may outlive MPI.
    };
    return std::make_unique<Backlog>(*setup.device, rank_in(setup.comm), neighbors, setup.poller, while_waiting,
                                     std::move(halt));
  }

 protected:
  Communicator comm_;
  std::vector<Link> links_;
  std::string why_not_all_;
};

/// Why `attempt` threw DeviceError, or empty.
inline std::string device_failure(const std::function<void()>& attempt) {
  try {
    attempt();
    return {};
  } catch (const DeviceError& error) {
    return error.what();
  }
}

}  // namespace halox::detail
