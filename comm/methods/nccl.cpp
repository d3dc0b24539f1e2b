// nccl: one group of ncclSend and ncclRecv, which runs as a kernel in the stream.
//
// A send may wait for its receive, so two ranks that each sent first would wait for ever. In a group, all move
// together. The stream's order does the rest: the group follows the pack and the last unpack. MPI only passes the
// communicator's id, at set-up.
#include <utility>

#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/platform/nccl_library.hpp"
#include "kernels/runtime/gpus.hpp"

namespace halox::detail {
namespace {

/// NCCL would refuse them itself, as "invalid usage". It goes by the card, so MIG slices of one count as one GPU.
void refuse_shared_gpus(MPI_Comm comm) {
  struct Seat {
    std::array<char, 32> card;
    int rank;
  } mine{{}, rank_in(comm)};
  kernels::current_gpu().bus_id.copy(mine.card.data(), mine.card.size() - 1);
  std::string clash;
  for (const Seat& other : gather_all(Communicator::node_of(comm), mine)) {
    if (!clash.empty() || other.card != mine.card || other.rank == mine.rank) continue;
    clash = "ranks " + std::to_string(mine.rank) + " and " + std::to_string(other.rank) + " share the GPU " +
            mine.card.data() + ", and NCCL needs one for each rank; start one rank a GPU, or use ipc";
  }
  clash = first_nonempty(comm, clash);
  if (!clash.empty()) throw NotOffered(clash);
}

/// Throws Refusal on all ranks if `attempt` throws DeviceError on any.
template <class Refusal>
void on_all_or_none(MPI_Comm comm, const std::function<void()>& attempt) {
  const std::string failure = first_nonempty(comm, device_failure(attempt));
  if (!failure.empty()) throw Refusal(failure);
}

class NcclSends final : public StreamMethod {
 public:
  explicit NcclSends(const MethodSetup& setup)
      : StreamMethod(setup), outbox_(setup, setup.messages.send_bytes), inbox_(setup, setup.messages.receive_bytes) {
    links_ = setup.messages.links;
    const int rank = rank_in(setup.comm);
    Nccl::UniqueId id{};
    on_all_or_none<UnavailableError>(setup.comm, [&] {
      if (rank == 0) calls_.check(calls_.get_unique_id(&id), "ncclGetUniqueId");
    });
    check(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, setup.comm), "MPI_Bcast");
    on_all_or_none<UnavailableError>(setup.comm, [&] {
      calls_.check(calls_.comm_init_rank(&nccl_comm_, size_of(setup.comm), id, rank), "ncclCommInitRank");
    });
  }

  ~NcclSends() override { calls_.comm_destroy(nccl_comm_); }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return inbox_.data(); }

  void transfer(Stream stream) override {
    calls_.check(calls_.group_start(), "ncclGroupStart");
    const std::string failure = device_failure([&] { add_to_group(stream); });
    const Nccl::Result ended = calls_.group_end();  // Also after a failure, or the thread's next calls would join it.
    if (!failure.empty()) throw DeviceError(failure);
    calls_.check(ended, "ncclGroupEnd");
  }

  void check_transfers() override {
    Nccl::Result error = 0;
    calls_.check(calls_.comm_get_async_error(nccl_comm_, &error), "ncclCommGetAsyncError");
    calls_.check(error, "a transfer by NCCL");
  }

  void cancel() override { calls_.comm_abort(std::exchange(nccl_comm_, nullptr)); }

 private:
  void add_to_group(Stream stream) {
    for (const auto& [rank, out, in] : links_) {
      if (out.bytes > 0) {
        calls_.check(calls_.send(outbox_.at(out), out.bytes, Nccl::uint8, rank, nccl_comm_, stream.handle), "ncclSend");
      }
      if (in.bytes > 0) {
        calls_.check(calls_.recv(inbox_.at(in), in.bytes, Nccl::uint8, rank, nccl_comm_, stream.handle), "ncclRecv");
      }
    }
  }

  const Nccl& calls_ = nccl();
  Mailbox outbox_;
  Mailbox inbox_;
  Nccl::Comm nccl_comm_ = nullptr;
};

}  // namespace

std::unique_ptr<StreamMethod> make_nccl(const MethodSetup& setup) {
  refuse_shared_gpus(setup.comm);
  on_all_or_none<NotOffered>(setup.comm, nccl);
  return std::make_unique<NcclSends>(setup);
}

}  // namespace halox::detail
