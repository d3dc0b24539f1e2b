// partitioned: MPI 4's MPI_Psend_init and MPI_Precv_init. A message's first partition may leave while the rest are
// still being packed or staged.
//
// The two requests are matched once, when they are made. Starting the send moves nothing: each partition waits for
// its MPI_Pready, and may be written until then.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"
#include "comm/platform/mpi_library.hpp"

namespace halox::detail {

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5  // Open MPI 5 has these calls, though not all of MPI 4.

namespace {

class Partitioned final : public Method {
 public:
  explicit Partitioned(const MethodSetup& setup)
      : Method(setup),
        outbox_(setup, setup.messages.send_bytes),
        inbox_(setup, setup.messages.receive_bytes),
        requests_(links_.size()),
        unready_(links_.size()),
        unpacks_late_(setup.unpacks_late) {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      const auto& [rank, out, in] = links_[n];
      if (in.bytes > 0) {
        check(MPI_Precv_init(inbox_.at(in), parts, words(in.bytes) / parts, word_type(), rank, 0, comm_, MPI_INFO_NULL,
                             requests_.receive(n)),
              "MPI_Precv_init");
      }
      if (out.bytes > 0) {
        check(MPI_Psend_init(outbox_.at(out), parts, words(out.bytes) / parts, word_type(), rank, 0, comm_,
                             MPI_INFO_NULL, requests_.send(n)),
              "MPI_Psend_init");
      }
    }
    if (setup.memory == Memory::host) connect(setup.poller);  // For device memory, the checked first exchange does.
  }

  ~Partitioned() override {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      if (links_[n].receive.bytes > 0) MPI_Request_free(requests_.receive(n));
      if (links_[n].send.bytes > 0) MPI_Request_free(requests_.send(n));
    }
    finish_freeing(2 * links_.size());
  }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return inbox_.data(); }

  [[nodiscard]] bool opens_before_packing() const override { return !unpacks_late_; }

  void open() override {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      if (links_[n].receive.bytes > 0) check(MPI_Start(requests_.receive(n)), "MPI_Start");
    }
    unready_.assign(links_.size(), 0);
  }

  [[nodiscard]] int partitions() const override { return parts; }

  void send_partition(std::size_t n, int partition) override {
    for (; links_[n].send.bytes > 0 && unready_[n] <= partition; ++unready_[n]) {
      if (unready_[n] == 0) check(MPI_Start(requests_.send(n)), "MPI_Start");
      check(MPI_Pready(unready_[n], *requests_.send(n)), "MPI_Pready");
    }
  }

  void send(std::size_t n) override { send_partition(n, parts - 1); }

  // MPICH's MPI_Testall reports an error for a partitioned request that has finished well.
  bool done() override { return requests_.done_one_by_one(); }
  std::optional<int> awaited() override { return requests_.awaited(links_); }

 private:
#if OMPI_MAJOR_VERSION == 5
  // From the second start on, this MPI can complete a send whose partitions are not all ready.
  static constexpr int parts = 1;
#else
  static constexpr int parts = 4;  // Divides the words of any slot.
#endif

  /// Open MPI matches the requests in the background, with collectives on MPI_COMM_WORLD that could cross the caller's.
  void connect(const Poller& poller) {
    open();
    for (std::size_t n = 0; n < links_.size(); ++n) send(n);
    complete(*this, poller, rank_in(comm_));
  }

  /// Open MPI only marks these requests as freed, and releases one each time it makes progress. Any that are left for
  /// MPI_Finalize release a communicator that has already gone, which corrupts the heap.
  void finish_freeing(std::size_t requests) {
    // Testing a pending request always makes progress. Over UCX, MPI_Iprobe does so only once in a hundred calls.
    MPI_Request unmatched = MPI_REQUEST_NULL;
    MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, tag_of_no_message, comm_, &unmatched);
    int finished = 0;
    for (std::size_t n = 0; n < requests; ++n) MPI_Test(&unmatched, &finished, MPI_STATUS_IGNORE);
    MPI_Cancel(&unmatched);
    MPI_Wait(&unmatched, MPI_STATUS_IGNORE);
  }

  Mailbox outbox_;
  Mailbox inbox_;
  Requests requests_;
  std::vector<int> unready_;  ///< By link: the first partition that is not ready.
  bool unpacks_late_;
};

}  // namespace

std::unique_ptr<Method> make_partitioned(const MethodSetup& setup) {
#ifdef OPEN_MPI  // At their first use it duplicates MPI_COMM_WORLD, and would wait there for the other ranks.
  if (size_of(setup.comm) < size_of(MPI_COMM_WORLD)) {
    throw NotOffered("Open MPI's partitioned sends need every rank of MPI_COMM_WORLD; use persistent for a part of it");
  }
  // So a rank without neighbours must take part too: all begin with a message to themselves.
  MethodSetup to_self{setup.comm, {}, Memory::host, setup.device, setup.poller};
  to_self.messages.add(rank_in(setup.comm), word_bytes, word_bytes);
  const Partitioned first_use(to_self);
#endif
  return std::make_unique<Partitioned>(setup);
}

#else

std::unique_ptr<Method> make_partitioned(const MethodSetup& /*setup*/) {
  throw NotOffered("partitioned sends came with MPI 4, and this is " + mpi_library() +
                   "; use persistent, or build with Open MPI 5 or MPICH 4");
}

#endif

}  // namespace halox::detail
