// neighbor: one MPI_Ineighbor_alltoallv on a communicator that knows who the neighbours are.
//
// The library sees the whole pattern and may schedule it as it likes. The call is collective, so a rank with no
// neighbours makes it too.
#include "comm/methods/mailbox.hpp"
#include "comm/methods/registry.hpp"

namespace halox::detail {
namespace {

/// One number for each link. There is a spare at the end, since some libraries refuse a null array.
template <class Number>
std::vector<int> per_link(const std::vector<Link>& links, Number number) {
  std::vector<int> numbers(links.size() + 1);
  std::ranges::transform(links, numbers.begin(), number);
  return numbers;
}

Communicator make_graph(MPI_Comm comm, const std::vector<Link>& links) {
  const std::vector<int> ranks = per_link(links, [](const Link& link) { return link.rank; });
  const std::vector<int> weights = per_link(links, [](const Link&) { return 1; });
  const int count = static_cast<int>(links.size());
  MPI_Comm graph = MPI_COMM_NULL;
  // No reordering: the ranks have their blocks already.
  check(MPI_Dist_graph_create_adjacent(comm, count, ranks.data(), weights.data(), count, ranks.data(), weights.data(),
                                       MPI_INFO_NULL,
                                       /*reorder=*/0, &graph),
        "MPI_Dist_graph_create_adjacent");
  return Communicator(graph);
}

class NeighborCollective final : public Method {
 public:
  explicit NeighborCollective(const MethodSetup& setup)
      : Method(setup), outbox_(setup, setup.messages.send_bytes), inbox_(setup, setup.messages.receive_bytes) {}

  std::byte* outbox() override { return outbox_.data(); }
  std::byte* inbox() override { return inbox_.data(); }

  void open() override {
    if (links_.empty()) send_all();
  }

  void send(std::size_t n) override {
    if (n + 1 == links_.size()) send_all();
  }

  bool done() override {
    int finished = 0;
    check(MPI_Test(&request_, &finished, MPI_STATUS_IGNORE), "MPI_Test");
    return finished != 0;
  }

 private:
  // The arrays of counts and offsets must stay as they are until the request is done.
  void send_all() {
    check(MPI_Ineighbor_alltoallv(outbox(), send_counts_.data(), send_offsets_.data(), word_type(), inbox(),
                                  receive_counts_.data(), receive_offsets_.data(), word_type(), graph_, &request_),
          "MPI_Ineighbor_alltoallv");
  }

  Mailbox outbox_;
  Mailbox inbox_;
  Communicator graph_ = make_graph(comm_, links_);
  std::vector<int> send_counts_ = per_link(links_, [](const Link& link) { return words(link.send.bytes); });
  std::vector<int> send_offsets_ = per_link(links_, [](const Link& link) { return words(link.send.offset); });
  std::vector<int> receive_counts_ = per_link(links_, [](const Link& link) { return words(link.receive.bytes); });
  std::vector<int> receive_offsets_ = per_link(links_, [](const Link& link) { return words(link.receive.offset); });
  MPI_Request request_ = MPI_REQUEST_NULL;
};

}  // namespace

std::unique_ptr<Method> make_neighbor(const MethodSetup& setup) { return std::make_unique<NeighborCollective>(setup); }

}  // namespace halox::detail
