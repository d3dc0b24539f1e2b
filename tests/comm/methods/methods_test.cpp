// The methods' protocols under strain.
#include <gtest/gtest.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <thread>

#include "comm/methods/registry.hpp"
#include "halox/halox.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/ranks.hpp"

namespace halox::tests {
namespace {

class EveryMethod : public testing::TestWithParam<std::string> {};

// With an open-ended, one-sided halo the first rank needs nothing from anyone, and would race ahead if it could.
TEST_P(EveryMethod, KeepsAFastRankFromOverwritingWhatASlowOneReads) {
  for (const Memory memory : memories_for(GetParam())) {
    for (const Halo& halo : {Halo{{2, 0, 0}, {}}, Halo::uniform(1, 2)}) {
      on_first_with(GetParam(), 4, [&](MPI_Comm comm) {
        const Grid grid{{12, 300, 1}, {false, true, false}};
        const Decomposition decomposition(grid, halo.high[0] == 0 ? Index3{4, 1, 1} : Index3{2, 2, 1});
        NumberedArray<double> array(grid, halo, decomposition.block(detail::rank_in(comm)), memory, 0);
        Exchange exchange(comm, decomposition, halo, {array.view()},
                          {.memory = memory, .method = GetParam(), .timeout = 60});
        Random random(detail::rank_in(comm));
        const auto dawdle = [&] {
          if (random.between(0, 3) == 0) std::this_thread::sleep_for(std::chrono::microseconds(random.between(0, 600)));
        };
        for (int round = 0; round < 40; ++round) {
          array.number(round);
          dawdle();
          Pending pending = exchange.start({array.view()});
          dawdle();
          pending.wait();
          dawdle();  // On a device, the unpack has not read the inbox yet.
          finish_default_stream(memory);
          array.expect_exchanged();
        }
      });
    }
  }
}

// As in a coupled model or an ensemble. The groups keep step, so that they make their windows at the same moment.
TEST_P(EveryMethod, KeepsTheGroupsOfOneJobApart) {
  const int ranks = std::min(world_size(), 8) / 2 * 2;
  for (const Memory memory : memories_for(GetParam())) {
    on_first_with(GetParam(), ranks, [&](MPI_Comm all) {
      const int colour = detail::rank_in(all) % (ranks / 2);
      MPI_Comm pair = MPI_COMM_NULL;
      MPI_Comm_split(all, colour, 0, &pair);
      const Grid grid{{8, 1, 1}, {true, false, false}};
      const Decomposition decomposition(grid, 2);
      const Halo halo = Halo::uniform(1, 1);
      NumberedArray<double> array(grid, halo, decomposition.block(detail::rank_in(pair)), memory, 0);
      const int attempts = !is_offered(pair, GetParam()) ? 0 : memory == Memory::host ? 60 : 5;
      for (int attempt = 0; attempt < attempts; ++attempt) {
        MPI_Barrier(all);
        Exchange exchange(pair, decomposition, halo, {array.view()},
                          {.memory = memory, .method = GetParam(), .timeout = 60});
        for (int round = 0; round < 3; ++round) {
          array.number(3 * colour + round);
          exchange.run({array.view()});
          finish_default_stream(memory);
          array.expect_exchanged();
        }
      }
      MPI_Comm_free(&pair);
    });
  }
}

// Each rank has two exchanges on the whole square, one along its row and one along its column.
TEST_P(EveryMethod, KeepsExchangesInFlightOnOverlappingCommunicatorsApart) {
  for (const Memory memory : memories_for(GetParam())) {
    on_first_with(GetParam(), 4, [&](MPI_Comm square) {
      const int rank = detail::rank_in(square);
      std::array<MPI_Comm, 4> comms{square, square};
      MPI_Comm_split(square, rank / 2, 0, &comms[2]);
      MPI_Comm_split(square, rank % 2, 0, &comms[3]);
      const std::array group{0, 1, 2 + rank / 2, 4 + rank % 2};
      const Grid grid{{8, 6, 1}, {true, true, false}};
      const Halo halo = Halo::uniform(1, 2);
      {
        std::deque<NumberedArray<double>> arrays;
        std::deque<Exchange> exchanges;
        for (MPI_Comm comm : comms) {
          if (!is_offered(comm, GetParam())) continue;  // Open MPI has partitioned sends for a whole job only.
          const Decomposition decomposition(grid, detail::size_of(comm));
          arrays.emplace_back(grid, halo, decomposition.block(detail::rank_in(comm)), memory, 0);
          exchanges.push_back(Exchange(comm, decomposition, halo, {arrays.back().view()},
                                       {.memory = memory, .method = GetParam(), .timeout = 60}));
        }
        for (int round = 0; round < 5; ++round) {
          std::deque<Pending> in_flight;
          for (std::size_t n = 0; n < exchanges.size(); ++n) {
            arrays[n].number(6 * round + group[n]);
            in_flight.push_back(exchanges[n].start({arrays[n].view()}));
          }
          for (Pending& pending : in_flight) pending.wait();
          finish_default_stream(memory);
          for (NumberedArray<double>& array : arrays) array.expect_exchanged();
        }
      }
      MPI_Comm_free(&comms[2]);
      MPI_Comm_free(&comms[3]);
    });
  }
}

class Large : public testing::TestWithParam<std::string> {};

TEST_P(Large, MessagesAboveTwoGibibytesArrive) {
  constexpr Index bytes = (Index{1} << 31U) + 4096;
  if (!is_full_run() && GetParam() != "p2p" && GetParam() != "rma-put") GTEST_SKIP() << "the full run has every method";
  on_first(2, [&](MPI_Comm comm) {
    const int rank = detail::rank_in(comm);
    const auto host = kernels::make_cpu_device(1);
    detail::MethodSetup setup{comm, {}, Memory::host, host.get(), {.yield = true}};
    setup.messages.add(1 - rank, rank == 0 ? bytes : 0, rank == 1 ? bytes : 0);
    const detail::OwnedMethod method = make_method(detail::method_named(GetParam()), setup);
    std::vector<std::byte> pattern(1'000'003);  // A prime, so that no part can stand in for another.
    for (std::size_t n = 0; n < pattern.size(); ++n) pattern[n] = static_cast<std::byte>(n % 251 + 1);
    const auto part_at = [&](Index place) { return std::min<std::size_t>(pattern.size(), bytes - place); };

    for (Index place = 0; rank == 0 && place < bytes; place += std::ssize(pattern)) {
      std::memcpy(method->outbox() + place, pattern.data(), part_at(place));
    }
    method->open();
    method->send(0);
    complete(*method, setup.poller, rank);
    const std::byte* message = method->inbox() + method->links()[0].receive.offset;
    for (Index place = 0; rank == 1 && place < bytes; place += std::ssize(pattern)) {
      ASSERT_EQ(std::memcmp(message + place, pattern.data(), part_at(place)), 0) << "in the part from byte " << place;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Exchange, EveryMethod, testing::ValuesIn(methods_built()), test_name);
INSTANTIATE_TEST_SUITE_P(Messages, Large, testing::ValuesIn(method_names()), test_name);

}  // namespace
}  // namespace halox::tests
