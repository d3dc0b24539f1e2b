// What the library promises for components, blocks and index lists, beyond their values.
#include <gtest/gtest.h>

#include "comm/platform/mpi.hpp"
#include "halox/halox.hpp"
#include "kernels/runtime/device.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/ranks.hpp"

namespace halox::tests {
namespace {

Reads d3q19() {
  Reads reads;
  for_each_cell({{-1, -1, -1}, {2, 2, 2}}, [&](const Index3& offset) {
    if (std::ranges::count(offset, 0) > 0) reads.push_back({offset});
  });
  return reads;
}

TEST(ExchangeOfPopulations, SendsWithinATenthOfTheIdealBytesInBothLayouts) {
  on_first(8, [](MPI_Comm comm) {
    constexpr Index edge = 8;
    const Decomposition cells({{2 * edge, 2 * edge, 2 * edge}, {true, true, true}}, Index3{2, 2, 2});
    const Box block = cells.block(detail::rank_in(comm));
    const Box stored = Halo::uniform(1).around(block);
    const Reads reads = d3q19();
    const Index ideal = 8 * (6 * edge * edge + 12 * (2 * edge * edge - edge));
    for (const bool is_planar : {false, true}) {
      std::vector<double> f(19 * stored.volume());
      const auto at = [&](const Index3& cell, Index n) -> double& {
        const Index place = ArrayShape::dense(stored).offset(cell);
        return f[is_planar ? n * stored.volume() + place : 19 * place + n];
      };
      const auto value = [](Index3 cell, Index n) {
        for (Index& index : cell) index = (index + 2 * edge) % (2 * edge);
        return static_cast<double>(1 + n + 19 * (cell[0] + 16 * cell[1] + 256 * cell[2]));
      };
      for (Index n = 0; n < 19; ++n) for_each_cell(block, [&](const Index3& cell) { at(cell, n) = value(cell, n); });
      const Components layout = is_planar ? Components::planar(19) : Components::interleaved(19);
      Exchange exchange(comm, {{f, cells, Halo::uniform(1), "f", layout, reads}});
      exchange.run({f});
      EXPECT_GE(exchange.counters().bytes, ideal);
      EXPECT_LE(exchange.counters().bytes, ideal + ideal / 10);
      for (Index n = 0; n < 19; ++n) {
        for_each_cell(block.shifted(reads[n][0]), [&](const Index3& cell) { ASSERT_EQ(at(cell, n), value(cell, n)); });
      }
    }
  });
}

/// A ring of blocks of one cell each, all on this rank, with a ghost on either side.
class RingOfBlocks {
 public:
  RingOfBlocks(kernels::Device& device, Index count)
      : device_(device), host_(3 * count), memory_(device.allocate(3 * count * Index{sizeof(double)})) {
    for (Index n = 0; n < count; ++n) {
      blocks_.push_back(Box::around({n, 0, 0}));
      views_.push_back({whole().data + 3 * n, ArrayShape::dense(Halo::uniform(1, 1).around(blocks_.back()))});
    }
  }

  [[nodiscard]] BlockField described() const {
    return {
        Field::of_blocks(views_), {{std::ssize(blocks_), 1, 1}, {true, false, false}}, blocks_, Halo::uniform(1, 1)};
  }

  void number(Index from) {
    std::ranges::fill(host_, -1);
    for (Index n = 0; n < std::ssize(blocks_); ++n) host_[3 * n + 1] = static_cast<double>(from + n);
    device_.upload(whole(), View<double>{host_.data(), whole().shape}, whole().shape.box);
  }

  void expect_exchanged(Index from) {
    device_.download(View<double>{host_.data(), whole().shape}, whole(), whole().shape.box);
    const Index count = std::ssize(blocks_);
    for (Index n = 0; n < 3 * count; ++n) ASSERT_EQ(host_[n], from + (n / 3 + n % 3 - 1 + count) % count) << n;
  }

 private:
  [[nodiscard]] View<double> whole() const {
    return {reinterpret_cast<double*>(memory_.get()), ArrayShape::dense({{}, {std::ssize(host_), 1, 1}})};
  }

  kernels::Device& device_;
  std::vector<double> host_;
  kernels::Buffer memory_;
  std::vector<Box> blocks_;
  std::vector<View<double>> views_;
};

TEST(ExchangeOfBlocks, TakesAHundredThousandBlocksOrFieldsAndCopiesWithinARankWithoutMpi) {
  on_first(1, [](MPI_Comm comm) {
    const auto device = kernels::make_cpu_device(1);
    RingOfBlocks ring(*device, 100'000);
    ring.number(5);
    Exchange exchange(comm, {ring.described()}, {.threads = 2});
    exchange.run({ring.described().field});
    ring.expect_exchanged(5);
    EXPECT_EQ(exchange.counters().messages, 0);

    std::vector<std::array<int, 3>> cells(100'000, {0, 7, 0});
    const std::vector<Field> fields(cells.begin(), cells.end());
    Exchange(comm, {{{1, 1, 1}, {true, false, false}}, 1}, Halo::uniform(1, 1), fields).run(fields);
    EXPECT_EQ(std::ranges::count(cells, std::array{7, 7, 7}), 100'000);
  });
}

TEST(ExchangeOnGpu, FollowsMoreArraysThanAKernelsArgumentsHoldThroughSwapsAndGraphs) {
  on_first(1, [](MPI_Comm comm) {
    const auto device = kernels::make_cuda_device();
    const auto queue = device->make_queue(1);
    std::vector<RingOfBlocks> rings;
    while (rings.size() < 5) rings.emplace_back(*device, 800);
    Exchange exchange(comm, {rings[0].described()}, {.memory = Memory::device});
    const auto run_on = [&](int ring) { exchange.run({rings[ring].described().field}, queue->stream()); };
    run_on(0);
    queue->finish();
    const std::array graphs{exchange.capture(queue->stream(), [&] { run_on(0); }),
                            exchange.capture(queue->stream(), [&] { run_on(1); })};
    for (int round = 0; const int ring : {1, 0, 1, 2, 3, 4, 0, 4, 1, 0}) {
      rings[ring].number(++round);
      ring < 2 && round % 3 != 1 ? graphs[ring].launch() : run_on(ring);
      queue->finish();
      rings[ring].expect_exchanged(round);
    }
  });
}

TEST(ExchangeOfBlocks, RefusesBadOnesOnAllRanksAndNamesThem) {
  on_first(2, [](MPI_Comm comm) {
    const Index rank = detail::rank_in(comm);
    std::vector<std::vector<float>> arrays(2, std::vector<float>(4));
    const auto block = [](Index first) { return Box{{first, 0, 0}, {first + 2, 1, 1}}; };
    const BlockField good{
        Field::of_blocks(arrays), {{8, 1, 1}}, {block(4 * rank), block(4 * rank + 2)}, Halo::uniform(1, 1), "u"};
    const auto expect_refusal = [&](const std::string& phrase, const std::function<void(BlockField&)>& spoil) {
      BlockField field = good;
      if (rank == 1) spoil(field);
      expect_error(phrase, [&] { const Exchange exchange(comm, {good, field}); });
    };
    expect_refusal("overlaps another, block 0 of field 1 (u) on rank 1",
                   [&](auto& field) { field.blocks[0] = block(3); });
    expect_refusal("block 1 of field 1 (u) on rank 1 reaches outside",
                   [&](auto& field) { field.blocks[1] = block(7); });
    expect_refusal("has 1 blocks on rank 1, and 2 arrays", [](auto& field) { field.blocks.pop_back(); });
    expect_refusal("field 1 (u) leave 2 of the grid's 8 cells without an owner",
                   [](auto& field) { field.blocks[1] = {}; });
    expect_refusal("block 0 of field 1 (u) on rank 1 has 4 elements, and needs 6",
                   [](auto& field) { field.ghosts = Halo::uniform(2, 1); });
    expect_refusal("wider than its ghosts", [](auto& field) { field.ghosts = Halo{}; });
    expect_refusal("reach past its ghosts", [](auto& field) { field.reads = {{Index3{2, 0, 0}}}; });
    expect_refusal("has 1 components, and reads for 2", [](auto& field) { field.reads.resize(2); });
    expect_refusal("for field 1 (u), rank 1 gives another", [](auto& field) { field.holes = true; });
    std::vector<std::vector<float>> pairs(2, std::vector<float>(8));
    expect_refusal("another element type or count of components", [&](auto& field) {
      field.field = Field::of_blocks(pairs);
      field.components = Components::planar(2);
    });

    Exchange exchange(comm, {good});
    expect_error("made for 2 arrays of field 0 (u) on this rank, not 1", [&] { exchange.run({arrays[0]}); });
    expect_error("block 1 of field 0 (u) differs in shape",
                 [&] { exchange.run({Field::of_blocks({arrays[0], pairs[1]})}); });
    expect_error("no block 2", [&] { std::ignore = exchange.interior(0, 2); });
    EXPECT_EQ(exchange.interior(0, static_cast<int>(1 - rank)), (Box{{2 + 3 * rank, 0, 0}, {3 + 3 * rank, 1, 1}}));
    EXPECT_EQ(exchange.interior(0, static_cast<int>(rank)), good.blocks[rank]);
  });
}

TEST(ExchangeOfAList, KeepsToTheViewsPitchBetweenComponents) {
  on_first(1, [](MPI_Comm comm) {
    std::vector<int> values{10, -1, 0, 0, 20, -1, 0, 0};
    const View<int> first{values.data(), {{{}, {2, 1, 1}}, 4, 4}};
    Exchange(comm, {IndexedField{first, {5, 5}, {true, false}, {}, "", Components::planar(2)}}).run({first});
    EXPECT_EQ(values, (std::vector{10, 10, 0, 0, 20, 20, 0, 0}));
  });
}

// The two schedules run a launch's blocks in opposite orders, so one of them would show additions that share a launch.
TEST(ExchangeOnGpu, AddsFieldsThatShareAnArrayOneAfterTheOther) {
  on_first(1, [](MPI_Comm comm) {
    const auto device = kernels::make_cuda_device();
    const Decomposition ring({{2, 1, 1}, {true, false, false}}, 1);
    const ArrayShape shape = ArrayShape::dense({{-1, 0, 0}, {3, 1, 1}});
    const std::array memory{device->allocate(32), device->allocate(32)};
    const View<double> u{reinterpret_cast<double*>(memory[0].get()), shape};
    const View<double> other{reinterpret_cast<double*>(memory[1].get()), shape};
    const auto exchange_with = [&](const View<double>& list) {
      return Exchange(comm,
                      {DistributedField{u, ring, {.high = {1, 0, 0}}, "", {}, {}, Halo::uniform(1, 1)},
                       IndexedField{list, {7, 7, -1, -1}, {false, true, false, false}}},
                      {.memory = Memory::device});
    };
    std::array host{1.0, 1e30, 0.0, -1e30};
    device->upload(u, View<double>{host.data(), shape}, shape.box);
    exchange_with(u).accumulate({u, u});
    device->synchronize();
    device->download(View<double>{host.data(), shape}, u, shape.box);
    EXPECT_EQ(host[1], 1);
    expect_error("shares memory with another field", [&] { exchange_with(other).accumulate({u, u}); });
  });
}

TEST(ExchangeOfAList, IsRightWhereItIsLongEnoughToFollowItsOwners) {
  on_first(2, [](MPI_Comm comm) {
    constexpr Index count = 20'000;
    const Index rank = detail::rank_in(comm);
    std::vector<Index> values(2 * count);
    IndexedField field{values, {}, {}};
    for (Index n = 0; n < 2 * count; ++n) {
      field.ids.push_back(n < count ? rank * count + n : (1 - rank) * count + n * 7919 % count / 2);
      field.owned.push_back(n < count);
    }
    std::copy_n(field.ids.begin(), count, values.begin());
    Exchange exchange(comm, {field});
    exchange.run({values});
    EXPECT_EQ(values, field.ids);
    exchange.accumulate({values});
    for (Index n = 0; n < count; ++n) ASSERT_EQ(values[n], field.ids[n] * (n < count / 2 ? 3 : 1));
  });
}

TEST(ExchangeOfAList, RefusesBadIdsOnAllRanksAndNamesThem) {
  on_first(2, [](MPI_Comm comm) {
    const Index rank = detail::rank_in(comm);
    std::vector<double> values(3);
    const IndexedField good{values, {10 * rank, 10 - 10 * rank, -1}, {true, false, false}, {1, -1, 0}, "h"};
    const auto expect_refusal = [&](const std::string& phrase, const std::function<void(IndexedField&)>& spoil) {
      IndexedField field = good;
      if (rank == 1) spoil(field);
      expect_error(phrase, [&] { const Exchange exchange(comm, {good, field}); });
    };
    expect_refusal("id 5 of field 1 (h) has no owner, and entry 1 on rank 1", [](auto& field) { field.ids[1] = 5; });
    expect_refusal("id 0 of field 1 (h) has two owners", [](auto& field) { field.owned[1] = true; });
    expect_refusal("entry 2 on rank 1 has the id -2", [](auto& field) { field.ids[2] = -2; });
    expect_refusal("entry 1 on rank 1 has a sign that is neither", [](auto& field) { field.signs[1] = 2; });
    expect_refusal("has 3 ids; give equally many", [](auto& field) { field.owned.pop_back(); });
    expect_refusal("has 3 elements, and needs 2", [](auto& field) { field.ids.pop_back(); });
    expect_refusal("name the axis of its entries", [](auto& field) { field.components = Components::along(0); });
    std::vector<Index> integers(3);
    expect_refusal("another element type", [&](auto& field) { field.field = integers; });
    std::vector<std::byte> opaque(3);
    expect_refusal("has signs, which need integers", [&](auto& field) { field.field = opaque; });
    expect_error("is an index list, and so has no interior", [&] { std::ignore = Exchange(comm, {good}).interior(); });
  });
}

}  // namespace
}  // namespace halox::tests
