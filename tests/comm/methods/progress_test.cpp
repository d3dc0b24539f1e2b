// While a rank waits for an exchange, MPI must go on serving the caller's own messages: the rank that it waits for may
// be held up in sending one.
#include <gtest/gtest.h>

#include "comm/platform/mpi.hpp"
#include "halox/halox.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/transports.hpp"

namespace halox::tests {
namespace {

/// Ranks in a row, with an exchange along it.
struct Row {
  Row(MPI_Comm comm, const Options& options)
      : decomposition({{12, 1, 1}}, detail::size_of(comm)),
        array(decomposition.grid(), halo, decomposition.block(detail::rank_in(comm)), options.memory, 0),
        exchange(comm, decomposition, halo, {array.view()}, options) {
    array.number(0);
  }

  Decomposition decomposition;
  Halo halo = Halo::uniform(1, 1);
  NumberedArray<double> array;
  Exchange exchange;
};

/// The last rank joins `exchanges` only when rank 0, which is in them already, has taken its messages. There are too
/// many for a stray MPI call to do that.
void with_messages_under_way(MPI_Comm comm, const std::function<void()>& exchanges) {
  constexpr int messages = 40;
  const int rank = detail::rank_in(comm);
  const int last = detail::size_of(comm) - 1;
  std::vector<MPI_Request> receives(messages, MPI_REQUEST_NULL);
  for (int n = 0; rank == 0 && n < messages; ++n) MPI_Irecv(nullptr, 0, MPI_BYTE, last, 0, comm, &receives[n]);
  MPI_Barrier(comm);
  for (int n = 0; rank == last && n < messages; ++n) MPI_Ssend(nullptr, 0, MPI_BYTE, 0, 0, comm);
  exchanges();
  MPI_Waitall(messages, receives.data(), MPI_STATUSES_IGNORE);
}

class OwnMessages : public testing::TestWithParam<MethodAndTransport> {};

// Of three ranks, rank 0 can get through the first exchange, and is held up only as it begins the second.
TEST_P(OwnMessages, MoveWhileAnExchangeWaits) {
  const Options options = options_for(GetParam());
  for (const int ranks : {2, 3, options.method == "partitioned" ? world_size() : 4}) {
    on_first_with(options.method, ranks, [&](MPI_Comm comm) {
      Row row(comm, options);
      with_messages_under_way(comm, [&] {
        for (int round = 0; round < ranks; ++round) row.exchange.run({row.array.view()});
        row.exchange.finish();
      });
      finish_default_stream(options.memory);
      row.array.expect_exchanged();
    });
  }
}

TEST_P(OwnMessages, MoveWhileAnExchangeIsDestroyed) {
  const Options options = options_for(GetParam());
  on_first_with(options.method, 2, [&](MPI_Comm comm) {
    std::optional<Row> row(std::in_place, comm, options);
    row->exchange.run({row->array.view()});
    row->exchange.finish();
    finish_default_stream(options.memory);
    row->array.expect_exchanged();
    with_messages_under_way(comm, [&] { row.reset(); });
  });
}

INSTANTIATE_TEST_SUITE_P(Exchange, OwnMessages, testing::ValuesIn(methods_and_transports()), transport_name);

TEST(ExchangeOnGpu, MovesOwnMessagesWhileItsPackWaitsBehindAnExchangeInAStream) {
  on_first(2, [](MPI_Comm comm) {
    Row in_stream(comm, options_for({"ipc", Transport::automatic}));
    Row by_mpi(comm, options_for({"p2p", Transport::automatic}));
    with_messages_under_way(comm, [&] {
      for (Row* row : {&in_stream, &by_mpi}) row->exchange.run({row->array.view()});
    });
    finish_default_stream(Memory::device);
    for (Row* row : {&in_stream, &by_mpi}) row->array.expect_exchanged();
  });
}

// Over UCX, a window on device memory waits for the whole GPU.
TEST(ExchangeOnGpu, MovesOwnMessagesWhileAWindowWaitsBesideAnExchangeInAStream) {
  on_first(2, [](MPI_Comm comm) {
    Row in_stream(comm, options_for({"ipc", Transport::automatic}));
    Row by_window(comm, options_for({"rma-put", Transport::automatic}));
    const std::unique_ptr<kernels::Queue> other = kernels::make_cuda_device()->make_queue(1);
    with_messages_under_way(comm, [&] {
      in_stream.exchange.run({in_stream.array.view()}, other->stream());
      by_window.exchange.run({by_window.array.view()});
    });
    other->finish();
    for (Row* row : {&in_stream, &by_window}) row->array.expect_exchanged();
  });
}

}  // namespace
}  // namespace halox::tests
