// What the library promises for staggered fields, subsets and the reverse exchange, beyond their values.
#include <gtest/gtest.h>

#include <complex>

#include "comm/platform/mpi.hpp"
#include "halox/halox.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/ranks.hpp"

namespace halox::tests {
namespace {

template <class T = double>
struct DenseArray {
  explicit DenseArray(const Box& box, T value = {})
      : cells(box.volume(), value), view{cells.data(), ArrayShape::dense(box)} {}

  std::vector<T> cells;
  View<T> view;
};

const Halo one_ghost = Halo::uniform(1, 2);

TEST(ExchangeOfFaces, IsRefusedOnTheDecompositionOfTheCells) {
  on_first(2, [](MPI_Comm comm) {
    const int rank = detail::rank_in(comm);
    for (const Index3& parts : {Index3{2, 1, 1}, Index3{1, 2, 1}}) {
      const Decomposition cells({{8, 6, 1}}, parts);
      const DenseArray rho(one_ghost.around(cells.block(rank)));
      const DenseArray vx(one_ghost.around(cells.staggered(0).block(rank)));
      const std::string shapes = "has the shape of 9 x 6 faces, and its grid has 8 x 6 cells";
      expect_error("field 1 " + shapes, [&] { const Exchange both(comm, cells, one_ghost, {rho.view, vx.view}); });
      expect_error("field 0 (vx) " + shapes, [&] { const Exchange named(comm, {{vx.view, cells, one_ghost, "vx"}}); });
      expect_error("field 0 " + shapes, [&] { const Exchange alone(comm, cells, one_ghost, {vx.view}); });
    }
    const Decomposition cells({{8, 1, 1}}, 2);
    const DenseArray rho(cells.block(rank));
    expect_error("rank 1: it has 4 cells from (4, 0, 0), and they are 5 cells",
                 [&] { const Exchange too_small(comm, {{rho.view, cells.staggered(0), Halo{}}}); });
  });
}

TEST(ExchangeOfFaces, IsNotMistakenForPaddingThatThePitchesHold) {
  on_first(2, [](MPI_Comm comm) {
    const Decomposition uneven({{7, 1, 1}}, 2);
    const Box block = uneven.block(detail::rank_in(comm));
    DenseArray u(block.with_range(0, block.lo[0] - 1, block.lo[0] + 5), 1.0 + detail::rank_in(comm));
    expect_error("widen its pitch", [&] { const Exchange padded(comm, uneven, Halo::uniform(1, 1), {u.view}); });
    u.view.shape.box = Halo::uniform(1, 1).around(block);
    Exchange(comm, uneven, Halo::uniform(1, 1), {u.view}).run({u.view});
    EXPECT_EQ((std::pair(u.view[{3, 0, 0}], u.view[{4, 0, 0}])), std::pair(1.0, 2.0));
  });
}

TEST(ExchangeOfFaces, IsNotMistakenForPopulationsThatEachReadOneSide) {
  on_first(1, [](MPI_Comm comm) {
    const Decomposition ring({{8, 1, 1}, {true, false, false}}, 1);
    DenseArray rightward(Box{{-1, 0, 0}, {9, 1, 1}});
    DenseArray leftward(rightward.view.shape.box);
    rightward.cells[8] = 1;
    leftward.cells[1] = 2;
    Exchange exchange(comm,
                      {{rightward.view, ring, Halo{.low = {1, 0, 0}}}, {leftward.view, ring, Halo{.high = {1, 0, 0}}}});
    exchange.run({rightward.view, leftward.view});
    EXPECT_EQ(std::pair(rightward.cells.front(), leftward.cells.back()), std::pair(1.0, 2.0));
  });
}

TEST(ExchangeOnACart, FollowsItsCoordinatesAndPeriods) {
  on_first(6, [](MPI_Comm comm) {
    expect_error("not Cartesian", [&] { Decomposition::from_cart(comm, {2, 5, 1}); });
    MPI_Comm cart = MPI_COMM_NULL;
    MPI_Cart_create(comm, 2, std::array{3, 2}.data(), std::array{0, 1}.data(), 0, &cart);
    const int rank = detail::rank_in(cart);
    std::array<int, 2> at{};
    MPI_Cart_coords(cart, rank, 2, at.data());
    const Decomposition cells = Decomposition::from_cart(cart, {2, 5, 1});
    EXPECT_EQ(cells.grid().periodic, (std::array{false, true, false}));
    EXPECT_EQ(cells.block(rank), (Box{{at[0], 3 * at[1], 0}, {std::min(at[0] + 1, 2), 3 + 2 * at[1], 1}}));
    EXPECT_EQ(cells.staggered(0).staggered(1).grid().cells, (Index3{3, 5, 1}));

    const DenseArray u(at[0] == 2 ? Box{} : one_ghost.around(cells.block(rank)));
    Exchange exchange(cart, cells, one_ghost, {u.view});
    exchange.run({u.view});
    EXPECT_EQ(exchange.counters().messages, at[0] == 2 ? 0 : 3);
    EXPECT_EQ(exchange.rim().empty(), at[0] == 2);
    const DenseArray v(u.view.shape.box);
    Exchange of_two(cart, cells, one_ghost, {u.view, v.view});
    expect_error("as empty arrays do", [&] { of_two.run({v.view}); });
    MPI_Comm_free(&cart);
  });
}

TEST(ExchangeOfASubset, SendsOnlyItsOwnBytesAndNeedsAgreement) {
  on_first(2, [](MPI_Comm comm) {
    const int rank = detail::rank_in(comm);
    const Decomposition cells({{8, 16, 1}}, Index3{2, 1, 1});
    const Box box = one_ghost.around(cells.block(rank));
    const DenseArray u(box, 1.0 + rank);
    const DenseArray v(box, 3.0 + rank);
    const DenseArray stranger(box);
    Exchange exchange(comm, cells, one_ghost, {u.view, v.view});
    EXPECT_EQ(exchange.counters().bytes, 256);
    expect_error("different subsets", [&] { exchange.run({rank == 0 ? u.view : v.view}); });
    expect_error("none of their arrays", [&] { exchange.run({stranger.view}); });
    Pending pending = exchange.start({v.view});
    expect_error("still in flight", [&] { exchange.run({u.view, v.view}); });
    expect_error("still in flight", [&] { exchange.accumulate({u.view}); });
    pending.wait();
    EXPECT_EQ(exchange.counters().bytes, 128);
    const Index3 ghost{4 - rank, 0, 0};
    EXPECT_EQ(std::pair(u.view[ghost], v.view[ghost]), std::pair(1.0 + rank, 4.0 - rank));
  });
}

TEST(ExchangeOfASubset, MayBeAnyOfMoreThanItKeeps) {
  on_first(2, [](MPI_Comm comm) {
    const int rank = detail::rank_in(comm);
    const Decomposition cells({{2, 1, 1}}, 2);
    const DenseArray u(Halo::uniform(1, 1).around(cells.block(rank)));
    Exchange exchange(comm, cells, Halo::uniform(1, 1), std::vector<Field>(383, u.view));
    for (int round = 0; round < 40; ++round) {
      std::vector<Field> subset(383, Field::absent());
      subset[382 - round % 20] = u.view;
      u.view[{rank, 0, 0}] = round + rank;
      exchange.run(subset);
      EXPECT_EQ((u.view[{1 - rank, 0, 0}]), round + 1 - rank);
    }
  });
}

TEST(ExchangeInReverse, AddsInRankOrderAndTakesOnlyNumbers) {
  on_first(3, [](MPI_Comm comm) {
    const int rank = detail::rank_in(comm);
    const Decomposition cells({{3, 1, 1}}, 3);
    const Halo halo = Halo::uniform(1, 1);
    const Box box = halo.around(cells.block(rank));
    const DenseArray rounded(box, std::array{-1e30, 1e30, 1.0}[rank]);
    const DenseArray complex(box, std::complex<float>(1, static_cast<float>(rank)));
    const DenseArray triple(box, std::array{1, -2, rank});
    const DenseArray opaque(box, std::byte{1});
    Exchange exchange(comm, cells, halo, {rounded.view, complex.view, triple.view, opaque.view});
    expect_error("cannot add the elements of field 3", [&] { exchange.accumulate({opaque.view}); });
    exchange.accumulate({rounded.view, complex.view, triple.view});
    if (rank != 1) return;
    const Index3 own{1, 0, 0};
    EXPECT_EQ(rounded.view[own], 1);
    EXPECT_EQ(complex.view[own], std::complex<float>(3, 3));
    EXPECT_EQ(triple.view[own], (std::array{3, -6, 3}));
  });
}

TEST(ExchangeOnGpu, AddsWideIntegersAndKeepsSubsetsOutOfGraphs) {
  on_first(1, [](MPI_Comm comm) {
    const Grid ring{{1, 1, 1}, {true, false, false}};
    const Halo halo = Halo::uniform(1, 1);
    NumberedArray<std::int64_t> wide(ring, halo, ring.box(), Memory::device, 0);
    NumberedArray<std::int32_t> narrow(ring, halo, ring.box(), Memory::device, 0);
    wide.write([](const Index3&) { return -(Index{1} << 40U); });
    narrow.write([](const Index3&) { return -70'000; });
    Exchange exchange(comm, {ring, 1}, halo, {wide.view(), narrow.view()}, {.memory = Memory::device});
    const auto queue = kernels::make_cuda_device()->make_queue(1);
    expect_error("a graph cannot hold", [&] {
      const Graph graph = exchange.capture(queue->stream(), [&] { exchange.run({wide.view()}, queue->stream()); });
    });
    exchange.accumulate({wide.view(), narrow.view()}, queue->stream());
    queue->finish();
    EXPECT_EQ(wide.read()[{}], -3 * (Index{1} << 40U));
    EXPECT_EQ(narrow.read()[{}], -210'000);
  });
}

}  // namespace
}  // namespace halox::tests
