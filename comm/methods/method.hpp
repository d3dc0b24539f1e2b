// How packed bytes get from rank to rank. A method knows nothing of cells, nor of whether its buffers are staged.
//
// One exchange is: pack into outbox(); open(); send() for each link; done() until it holds; close(); unpack from
// inbox(). A rank calls open() only when it has finished unpacking the exchange before, unless opens_before_packing().
#pragma once

#include <mpi.h>

#include <optional>
#include <vector>

#include "comm/plan/messages.hpp"
#include "comm/platform/mpi.hpp"
#include "comm/platform/poller.hpp"
#include "kernels/runtime/device.hpp"

namespace halox::detail {

/// Messages are counted in 8-byte words, which lets MPI's `int` counts reach 16 GiB.
constexpr Index word_bytes = 8;
inline MPI_Datatype word_type() { return MPI_UINT64_T; }
inline int words(Index bytes) { return static_cast<int>(bytes / word_bytes); }

constexpr int tag_of_no_message = 1;  ///< Every method's messages have the tag 0.

struct MethodSetup {
  MPI_Comm comm;
  MessageLayout messages;
  Memory memory;            ///< Where MPI sees the buffers.
  kernels::Device* device;  ///< Allocates them, or pins them if they are on the host.
  Poller poller;
  bool unpacks_late = false;  ///< As a GPU does: the last exchange may still be being unpacked when the next begins.
};

/// Device memory that MPI will be given.
kernels::Buffer allocate_for_mpi(kernels::Device& device, Index bytes);

/// Thrown on all ranks by a method that this machine or MPI does not have, which is no fault of either.
struct NotOffered : UnavailableError {
  using UnavailableError::UnavailableError;
};

/// Lets the library work on all that it has under way, the caller's own messages too, which most do only while they
/// are being called. Every wait for a neighbour needs this: the neighbour may be held up by one of those messages.
/// `comm` must be a method's own.
void progress_mpi(MPI_Comm comm);

class Method {
 public:
  /// Constructors and destructors of methods are collective.
  explicit Method(const MethodSetup& setup)
      : comm_(Communicator::duplicate(setup.comm)), links_(setup.messages.links) {}
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  /// Their offsets count from outbox() and inbox().
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }

  /// Where to pack the next exchange.
  virtual std::byte* outbox() = 0;
  /// Where the exchange that was closed last has arrived.
  virtual std::byte* inbox() = 0;

  /// Whether open() may come first of all, once the exchange before the last has been unpacked.
  [[nodiscard]] virtual bool opens_before_packing() const { return false; }
  virtual void open() = 0;
  /// The message of this link is in the outbox. Called for every link, in order.
  virtual void send(std::size_t link) = 0;
  /// A method with several partitions to a message, of equal size, is told of each but the last before send().
  [[nodiscard]] virtual int partitions() const { return 1; }
  virtual void send_partition(std::size_t /*link*/, int /*partition*/) {}
  /// Moves messages along without blocking, once all are sent.
  virtual void progress() { done(); }
  /// The message of this link, if the method can tell before close() that it has come. Else null.
  virtual const std::byte* arrival(std::size_t /*link*/) { return nullptr; }
  /// Polled once the caller has nothing else to do. True when only close() is left.
  virtual bool done() = 0;
  /// May block. Afterwards the inbox is full.
  virtual void close() {}

  /// The rank that done() is waiting for, where the method can tell. Any that involves neighbours alone can if
  /// there is only one.
  virtual std::optional<int> awaited() { return links_.size() == 1 ? std::optional(links_[0].rank) : std::nullopt; }

  void progress_mpi() const { detail::progress_mpi(comm_); }

 protected:
  Communicator comm_;
  std::vector<Link> links_;
};

/// The number of each link's rank in `part` of `comm`, or MPI_UNDEFINED.
std::vector<int> ranks_within(MPI_Comm part, MPI_Comm comm, const std::vector<Link>& links);

TimeoutError timeout_error(int my_rank, const Poller& poller, std::optional<int> awaited);

/// Waits for an exchange whose messages are all sent, and closes it. Throws TimeoutError.
void complete(Method& method, const Poller& poller, int my_rank, const std::function<void()>& between_polls = {});

}  // namespace halox::detail
