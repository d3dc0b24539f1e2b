// What the library promises its callers.
#include <gtest/gtest.h>

#include <csignal>

#include "comm/platform/mpi.hpp"
#include "halox/halox.hpp"
#include "kernels/runtime/gpus.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/transports.hpp"

namespace halox::tests {
namespace {

using detail::rank_in;

const Grid grid{{10, 8, 1}, {true, true, false}};
const Halo halo = Halo::uniform(2, 2);

TEST(ExchangeLibrary, TakesADecompositionThatIsNoProcessGrid) {
  const std::array<Box, 3> blocks{Box{{3, 5, 0}, {10, 8, 1}}, Box{{0, 0, 0}, {3, 8, 1}}, Box{{3, 0, 0}, {10, 5, 1}}};
  on_first(3, [&](MPI_Comm comm) {
    const Box mine = blocks[rank_in(comm)];
    NumberedArray<int> array(grid, halo, mine, Memory::host, 1);
    array.number(0);
    Exchange(comm, Decomposition::gather(comm, grid, mine), halo, {array.view()}).run({array.view()});
    array.expect_exchanged();
    expect_error("overlaps another", [&] { Decomposition::gather(comm, grid, blocks[rank_in(comm) / 2]); });
    expect_error("without an owner", [&] { Decomposition::gather(comm, {{11, 8, 1}}, mine); });
  });
}

TEST(ExchangeLibrary, KeepsExchangesOfAllMethodsInFlightAtOnce) {
  for (const Memory memory : memories()) {
    on_first(4, [&](MPI_Comm comm) {
      const Decomposition decomposition(grid, Index3{2, 2, 1});
      std::vector<NumberedArray<double>> arrays;
      std::vector<Exchange> exchanges;
      for (const std::string& method : method_names()) {
        const View<double> view = arrays.emplace_back(grid, halo, decomposition.block(rank_in(comm)), memory, 0).view();
        exchanges.push_back(Exchange(comm, decomposition, halo, {view}, {.memory = memory, .method = method}));
      }
      for (int round = 0; round < 3; ++round) {
        std::vector<Pending> in_flight;
        for (std::size_t n = 0; n < arrays.size(); ++n) {
          arrays[n].number(10 * round + static_cast<int>(n));
          in_flight.push_back(exchanges[n].start({arrays[n].view()}));
        }
        for (; !in_flight.empty(); in_flight.pop_back()) in_flight.back().wait();
        finish_default_stream(memory);
        for (NumberedArray<double>& array : arrays) array.expect_exchanged();
      }
    });
  }
}

TEST(ExchangeLibrary, RefusesMisuseOnAllRanks) {
  on_first(2, [&](MPI_Comm comm) {
    const Decomposition decomposition(grid, 2);
    const Box block = decomposition.block(rank_in(comm));
    NumberedArray<double> array(grid, halo, block, Memory::host, 0);
    const View<double> view = array.view();
    const auto make = [&](const Decomposition& split, const Halo& widths, const View<double>& field,
                          const Options& options = {}) {
      return [=] { const Exchange exchange(comm, split, widths, {field}, options); };
    };
    expect_error("has 4 ranks and the communicator 2", make({grid, 4}, halo, view));
    expect_error("negative width", make(decomposition, {{-1, 0, 0}, {}}, view));
    expect_error("no exchange method 'fast'", make(decomposition, halo, view, {.method = "fast"}));
    expect_error("rank 1 gives another", make(decomposition, Halo::uniform(1 + rank_in(comm), 2), view));
    expect_error("does not hold", make(decomposition, halo,
                                       rank_in(comm) == 0 ? view : View<double>{view.data, ArrayShape::dense(block)}));
    expect_error("overlap", make(decomposition, halo, {view.data, {view.shape.box, 3, 1000}}));
    expect_error("before MPI_Init", [] { prepare(); });

    Exchange exchange(comm, decomposition, halo, {view});
    expect_error("made for 1 fields, not 2", [&] { exchange.run({view, view}); });
    expect_error("differs in shape",
                 [&] { exchange.run({View<float>{reinterpret_cast<float*>(view.data), view.shape}}); });
    array.number(0);
    {
      const Pending dropped = exchange.start({view});
      expect_error("still in flight", [&] { exchange.run({view}); });
    }
    array.expect_exchanged();
    Pending pending = exchange.start({view});
    pending.wait();
    expect_error("waited for already", [&] { pending.wait(); });
  });
}

TEST(ExchangeOnGpu, RefusesArraysInTheOtherMemoryRatherThanCrash) {
  on_first(2, [&](MPI_Comm comm) {
    const Decomposition decomposition(grid, 2);
    const Box block = decomposition.block(rank_in(comm));
    NumberedArray<double> on_host(grid, halo, block, Memory::host, 0);
    NumberedArray<double> on_device(grid, halo, block, Memory::device, 0);
    on_host.number(1);
    on_device.number(2);
    Exchange of_host(comm, decomposition, halo, {on_host.view()});
    Exchange of_device(comm, decomposition, halo, {on_host.view()}, {.memory = Memory::device});
    expect_error("Options::memory", [&] { of_host.run({on_device.view()}); });
    if (gpu().name == "emulated") {  // Some real GPUs can read all host memory.
      expect_error("Options::memory", [&] { of_device.run({on_host.view()}); });
    }
    of_host.run({on_host.view()});
    of_device.run({on_device.view()});
    finish_default_stream(Memory::device);
    on_host.expect_exchanged();
    on_device.expect_exchanged();
  });
}

// That rank is the one that runs the trial.
TEST(ExchangeOnGpu, TakesDeviceBuffersWithoutTheNodesFirstRank) {
  on_first(3, [&](MPI_Comm comm) {
    MPI_Comm others = MPI_COMM_NULL;
    MPI_Comm_split(comm, rank_in(comm) == 0 ? MPI_UNDEFINED : 0, 0, &others);
    if (others == MPI_COMM_NULL) return;
    const detail::Communicator pair(others);
    const Decomposition decomposition(grid, 2);
    const NumberedArray<double> array(grid, halo, decomposition.block(rank_in(pair)), Memory::device, 0);
    const Options options{.memory = Memory::device, .method = "p2p"};
    expect_path(pair, options, Exchange(pair, decomposition, halo, {array.view()}, options).path());
  });
}

TEST(ExchangeOnGpu, RefusesArraysOnAnotherGpu) {
  if (gpu().visible_gpus < 2) GTEST_SKIP() << "it needs two GPUs";
  on_first(1, [&](MPI_Comm comm) {
    const int other = (gpu().gpu + 1) % gpu().visible_gpus;
    kernels::select_gpu(other);
    const NumberedArray<double> elsewhere(grid, halo, grid.box(), Memory::device, 0);
    kernels::select_gpu(gpu().gpu);
    Exchange exchange(comm, {grid, 1}, halo, {elsewhere.view()}, {.memory = Memory::device});
    for (const int current : {other, gpu().gpu}) {
      kernels::select_gpu(current);
      expect_error("the GPU that was current", [&] { exchange.run({elsewhere.view()}); });
    }
  });
}

TEST(ExchangeLibrary, LeavesSignalHandlersAloneAndMayOutliveMpi) {
  static std::optional<Exchange> destroyed_after_main;
  const Memory memory = memories().back();
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal <= SIGSYS; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  on_first(2, [&](MPI_Comm comm) {
    const Decomposition decomposition(grid, 2);
    const NumberedArray<double> array(grid, halo, decomposition.block(rank_in(comm)), memory, 0);
    destroyed_after_main =
        Exchange(comm, decomposition, halo, {array.view()}, {.memory = memory, .method = "persistent"});
  });
  EXPECT_TRUE(handlers() == before);
}

}  // namespace
}  // namespace halox::tests
