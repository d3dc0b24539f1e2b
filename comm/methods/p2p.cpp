// p2p: MPI_Irecv and MPI_Isend, one message each way per neighbour.
//
// A fast rank cannot overwrite anything: its message waits until the slow rank posts the receive, and a send is
// complete before its buffer is packed again.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"

namespace halox::detail {
namespace {

class PointToPoint final : public Method {
 public:
  explicit PointToPoint(const MethodSetup& setup)
      : Method(setup), outbox_(setup, setup.messages.send_bytes), inbox_(setup), requests_(links_.size()) {}

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return inbox_.previous(); }

  // Receives go first, so that MPI can deliver straight into the inbox without a copy of its own.
  [[nodiscard]] bool opens_before_packing() const override { return true; }

  void open() override {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      const Slot& slot = links_[n].receive;
      if (slot.bytes == 0) continue;
      check(MPI_Irecv(inbox_.at(slot), words(slot.bytes), word_type(), links_[n].rank, 0, comm_, requests_.receive(n)),
            "MPI_Irecv");
    }
  }

  void send(std::size_t n) override {
    const Slot& slot = links_[n].send;
    if (slot.bytes == 0) return;
    check(MPI_Isend(outbox_.at(slot), words(slot.bytes), word_type(), links_[n].rank, 0, comm_, requests_.send(n)),
          "MPI_Isend");
  }

  const std::byte* arrival(std::size_t n) override {
    return requests_.has_received(n) ? inbox_.at(links_[n].receive) : nullptr;
  }

  bool done() override { return requests_.done(); }
  void close() override { inbox_.turn(); }
  std::optional<int> awaited() override { return requests_.awaited(links_); }

 private:
  Mailbox outbox_;
  Inbox inbox_;
  Requests requests_;
};

}  // namespace

std::unique_ptr<Method> make_p2p(const MethodSetup& setup) { return std::make_unique<PointToPoint>(setup); }

}  // namespace halox::detail
