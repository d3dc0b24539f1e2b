// The methods that work in a stream, and graphs.
#include <gtest/gtest.h>

#include <deque>

#include "comm/methods/backlog.hpp"
#include "halox/halox.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/ranks.hpp"

namespace halox::tests {
namespace {

/// A periodic square in a stream of its own, with as many arrays as are asked for.
struct Square {
  Square(MPI_Comm comm, const std::string& method, int array_count = 1)
      : decomposition({{16, 40, 1}, {true, true, false}}, detail::size_of(comm)) {
    while (std::ssize(arrays) < array_count) {
      arrays.emplace_back(decomposition.grid(), halo, decomposition.block(detail::rank_in(comm)), Memory::device, 1);
    }
    exchange = std::make_unique<Exchange>(Exchange(comm, decomposition, halo, {arrays[0].view()},
                                                   {.memory = Memory::device, .method = method, .timeout = 60}));
  }

  void number(int round) {
    for (NumberedArray<double>& array : arrays) array.number(round++);
  }

  void exchange_all() {
    for (const NumberedArray<double>& array : arrays) exchange->run({array.view()}, queue->stream());
  }

  Graph capture_all() {
    return exchange->capture(queue->stream(), [&] { exchange_all(); });
  }

  void expect_exchanged() {
    queue->finish();
    for (NumberedArray<double>& array : arrays) array.expect_exchanged();
  }

  Decomposition decomposition;
  Halo halo{{2, 2, 0}, {2, 2, 0}, true};
  std::unique_ptr<kernels::Device> device = kernels::make_cuda_device();
  std::unique_ptr<kernels::Queue> queue = device->make_queue(1);
  std::deque<NumberedArray<double>> arrays;
  std::unique_ptr<Exchange> exchange;
};

class InStreamOnGpu : public testing::TestWithParam<std::string> {};

// Each exchange brings other values through the same buffers, and the host waits for none of them.
TEST_P(InStreamOnGpu, LetsTheHostRunAhead) {
  on_first_with(GetParam(), 3, [&](MPI_Comm comm) {
    Square square(comm, GetParam(), detail::Backlog::most_exchanges + 6);
    square.number(0);
    square.exchange_all();
    square.expect_exchanged();
  });
}

TEST_P(InStreamOnGpu, ReplaysAGraphAmongPlainExchanges) {
  for (const int ranks : {1, 2, 6}) {
    on_first_with(GetParam(), ranks, [&](MPI_Comm comm) {
      Square square(comm, GetParam(), 3);
      const Graph graph = square.capture_all();
      for (int round = 0; round < 6; ++round) {
        square.number(3 * round);
        // With ipc, a rank may replay what its neighbour enqueues anew. NCCL forbids that.
        (round + (GetParam() == "ipc" ? detail::rank_in(comm) : 0)) % 3 == 0 ? square.exchange_all() : graph.launch();
        square.expect_exchanged();
      }
    });
  }
}

TEST_P(InStreamOnGpu, AGraphMayOutliveItsExchangeAndBeLaunchedOften) {
  on_first_with(GetParam(), 2, [&](MPI_Comm comm) {
    Square square(comm, GetParam());
    const Graph graph = square.capture_all();
    square.exchange.reset();
    square.number(1);
    for (std::size_t launch = 0; launch < detail::Backlog::most_graphs + 40; ++launch) graph.launch();
    square.expect_exchanged();
  });
}

TEST_P(InStreamOnGpu, AGraphMayBeReplacedAfterItsExchange) {
  on_first_with(GetParam(), 2, [&](MPI_Comm comm) {
    Square first(comm, GetParam());
    Square second(comm, GetParam());
    Graph graph = first.capture_all();
    first.exchange.reset();
    graph = second.capture_all();
    second.number(1);
    graph.launch();
    second.expect_exchanged();
  });
}

TEST_P(InStreamOnGpu, KeepsGraphsInOrderWithOtherStreams) {
  on_first_with(GetParam(), 3, [&](MPI_Comm comm) {
    Square square(comm, GetParam(), 3);
    const std::unique_ptr<kernels::Queue> other = square.device->make_queue(1);
    const auto capture = [&](int array) {
      return square.exchange->capture(other->stream(),
                                      [&] { square.exchange->run({square.arrays[array].view()}, other->stream()); });
    };
    const Graph first = capture(0);
    const Graph last = capture(2);
    square.number(1);
    first.launch();
    square.exchange->run({square.arrays[1].view()}, square.queue->stream());
    last.launch();
    if (detail::rank_in(comm) == 0) square.queue->finish();  // The ranks ask for their streams in different orders.
    other->finish();
    square.expect_exchanged();
  });
}

// Each has its own NCCL communicator, and the emulator stops if two of those can run side by side.
TEST_P(InStreamOnGpu, KeepsSeveralExchangesAndTheirGraphsInOneOrder) {
  on_first_with(GetParam(), 2, [&](MPI_Comm comm) {
    Square first(comm, GetParam());
    Square second(comm, GetParam());
    const Graph of_first = first.capture_all();
    const Graph of_second = second.capture_all();
    for (int round = 0; round < 4; ++round) {
      first.number(2 * round);
      second.number(2 * round + 1);
      round % 2 == 0 ? first.exchange_all() : of_first.launch();
      round / 2 == 0 ? second.exchange_all() : of_second.launch();
      second.expect_exchanged();
      first.expect_exchanged();
    }
    first.number(8);
    second.number(9);
    Pending not_waited_for = first.exchange->start({first.arrays[0].view()}, second.queue->stream());
    of_second.launch();
    second.expect_exchanged();
    not_waited_for.wait();
    second.queue->finish();
    first.expect_exchanged();
  });
}

TEST_P(InStreamOnGpu, GoesOnAfterACaptureThatThrew) {
  on_first_with(GetParam(), 2, [&](MPI_Comm comm) {
    Square square(comm, GetParam());
    const auto give_up = [&] {
      square.exchange_all();
      throw std::range_error("the caller's own");
    };
    EXPECT_THROW(std::ignore = square.exchange->capture(square.queue->stream(), give_up), std::range_error);
    EXPECT_THROW(std::ignore = square.exchange->capture({}, [] {}), UsageError);
    square.number(1);
    square.exchange_all();
    square.expect_exchanged();
  });
}

INSTANTIATE_TEST_SUITE_P(Exchange, InStreamOnGpu, testing::Values("ipc", "nccl"), test_name);

TEST(ExchangeOnGpu, IsCapturedByMpiOnlyWithoutNeighbours) {
  on_first(1, [](MPI_Comm comm) {
    Square square(comm, "p2p", 2);
    const Graph graph = square.capture_all();
    square.number(1);
    graph.launch();
    square.expect_exchanged();
  });
  on_first(2, [](MPI_Comm comm) {
    Square square(comm, "p2p");
    EXPECT_FALSE(square.exchange->can_be_captured());
    EXPECT_THROW(std::ignore = square.capture_all(), UsageError);
  });
}

TEST(ExchangeOnGpu, ByIpcLeavesOtherNodesToMpi) {
  on_first(world_size(), [](MPI_Comm comm) {
    const bool on_one_node = detail::size_of(detail::Communicator::node_of(comm)) == world_size();
    Square square(comm, "ipc", 5);
    const Path& path = square.exchange->path();
    EXPECT_EQ(path.method, "ipc");
    EXPECT_EQ(path.reason.starts_with("some links use p2p"), !on_one_node) << path.reason;
    EXPECT_EQ(square.exchange->can_be_captured(), on_one_node);
    for (int round = 0; round < 4; ++round) {
      square.number(5 * round);
      square.exchange_all();
      square.expect_exchanged();
    }
  });
}

}  // namespace
}  // namespace halox::tests
