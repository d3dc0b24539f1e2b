// persistent: the messages of p2p, set up once with MPI_Send_init and MPI_Recv_init and then only started.
//
// The library can check arguments and register the buffers once instead of every step. A completed request
// stays allocated, inactive, until it is started again or freed.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"
#include "comm/methods/requests.hpp"

namespace halox::detail {
namespace {

class Persistent final : public Method {
 public:
  explicit Persistent(const MethodSetup& setup)
      : Method(setup),
        outbox_(setup, setup.messages.send_bytes),
        inbox_(setup),
        by_part_(inbox_.parts(), Requests(links_.size())) {
    for (int part = 0; part < inbox_.parts(); ++part) {
      for (std::size_t n = 0; n < links_.size(); ++n) {
        const auto& [rank, out, in] = links_[n];
        check(
            MPI_Recv_init(inbox_.at(in, part), words(in.bytes), word_type(), rank, 0, comm_, by_part_[part].receive(n)),
            "MPI_Recv_init");
        check(MPI_Send_init(outbox_.at(out), words(out.bytes), word_type(), rank, 0, comm_, by_part_[part].send(n)),
              "MPI_Send_init");
      }
    }
  }

  ~Persistent() override {
    for (Requests& requests : by_part_) {
      for (std::size_t n = 0; n < links_.size(); ++n) {
        MPI_Request_free(requests.receive(n));
        MPI_Request_free(requests.send(n));
      }
    }
  }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return inbox_.previous(); }

  [[nodiscard]] bool opens_before_packing() const override { return true; }

  void open() override {
    if (!links_.empty()) check(MPI_Startall(static_cast<int>(links_.size()), requests().receive(0)), "MPI_Startall");
  }

  // One by one, so that a staged message can leave while the next is still being copied.
  void send(std::size_t n) override { check(MPI_Start(requests().send(n)), "MPI_Start"); }

  const std::byte* arrival(std::size_t n) override {
    return requests().has_received(n) ? inbox_.at(links_[n].receive) : nullptr;
  }

  bool done() override { return requests().done(); }
  void close() override { inbox_.turn(); }
  std::optional<int> awaited() override { return requests().awaited(links_); }

 private:
  Requests& requests() { return by_part_[inbox_.part()]; }

  Mailbox outbox_;
  Inbox inbox_;
  std::vector<Requests> by_part_;  ///< A request is tied to its buffer.
};

}  // namespace

std::unique_ptr<Method> make_persistent(const MethodSetup& setup) { return std::make_unique<Persistent>(setup); }

}  // namespace halox::detail
