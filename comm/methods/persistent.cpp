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
        outbox_(setup, setup.traffic.send_bytes),
        inbox_(setup, setup.traffic.receive_bytes),
        requests_(links_.size()) {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      const auto& [rank, out, in] = links_[n];
      check(MPI_Recv_init(inbox_.at(in), words(in.bytes), word_type(), rank, 0, comm_, requests_.receive(n)),
            "MPI_Recv_init");
      check(MPI_Send_init(outbox_.at(out), words(out.bytes), word_type(), rank, 0, comm_, requests_.send(n)),
            "MPI_Send_init");
    }
  }

  ~Persistent() override {
    for (std::size_t n = 0; n < links_.size(); ++n) {
      MPI_Request_free(requests_.receive(n));
      MPI_Request_free(requests_.send(n));
    }
  }

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return inbox_.data(); }

  void open() override {
    if (!links_.empty()) check(MPI_Startall(static_cast<int>(links_.size()), requests_.receive(0)), "MPI_Startall");
  }

  // One by one, so that a staged message can leave while the next is still being copied.
  void send(std::size_t n) override { check(MPI_Start(requests_.send(n)), "MPI_Start"); }

  bool done() override { return requests_.done(); }
  std::optional<int> awaited() override { return requests_.awaited(links_); }

 private:
  Mailbox outbox_;
  Mailbox inbox_;
  Requests requests_;
};

}  // namespace

std::unique_ptr<Method> make_persistent(const MethodSetup& setup) { return std::make_unique<Persistent>(setup); }

}  // namespace halox::detail
