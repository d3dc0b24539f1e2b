// Random staggerings, widths, subsets and empty blocks, forwards and in reverse, by each method.
#include <gtest/gtest.h>

#include <numeric>

#include "comm/platform/mpi.hpp"
#include "halox/halox.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/transports.hpp"

namespace halox::tests {
namespace {

/// Cuts that may coincide, and ranks in a random order.
Decomposition random_blocks(MPI_Comm comm, Random& random, const Grid& grid, const Index3& parts) {
  std::vector<Index> places(detail::size_of(comm));
  std::iota(places.begin(), places.end(), 0);
  for (Index n = std::ssize(places) - 1; n > 0; --n) std::swap(places[n], places[random.between(0, n)]);
  Index place = places[detail::rank_in(comm)];
  Box block;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<Index> cuts{0, grid.cells[axis]};
    while (std::ssize(cuts) <= parts[axis]) cuts.push_back(random.between(0, grid.cells[axis]));
    std::ranges::sort(cuts);
    block = block.with_range(axis, cuts[place % parts[axis]], cuts[place % parts[axis] + 1]);
    place /= parts[axis];
  }
  return Decomposition::gather(comm, grid, block);
}

template <class T>
struct RandomField {
  Decomposition decomposition;
  Halo halo;
  int rank;
  NumberedArray<T> array;

  RandomField(const Decomposition& blocks, const Halo& widths, int my_rank, Memory memory, Index padding)
      : decomposition(blocks),
        halo(widths),
        rank(my_rank),
        array(blocks.grid(), widths, blocks.block(rank), memory, padding) {}

  /// What `of_rank` deposits. Sums of these are exact.
  static T deposit(int of_rank, const Index3& cell) {
    return static_cast<T>(kernels::cell_hash(cell[0] + 64 * cell[1] + 4096 * cell[2], of_rank) % 1000);
  }

  void write_deposits() {
    array.write([&](const Index3& cell) { return deposit(rank, cell); });
  }

  /// Wherever the forward exchange puts a cell's value, the reverse one must take a term from.
  void expect_accumulated(bool was_left_out) {
    const Grid& grid = decomposition.grid();
    std::vector<T> sums(grid.box().volume());
    for (int other = 0; other < decomposition.ranks(); ++other) {
      const Box block = decomposition.block(other);
      for_each_cell(halo.around(block), [&](const Index3& cell) {
        if (const auto origin = origin_of(grid, halo, block, cell)) sums[*origin] += deposit(other, cell);
      });
    }
    const View<T> found = array.read();
    const Box block = was_left_out ? Box{} : decomposition.block(rank);
    for_each_cell(found.shape.box, [&](const Index3& cell) {
      ASSERT_EQ(found[cell], block.contains(cell) ? sums[kernels::cell_number(cell, grid.cells)] : deposit(rank, cell));
    });
  }
};

template <class T>
RandomField<T> random_field(MPI_Comm comm, Random& random, const Decomposition& cells, int axes, Memory memory) {
  Decomposition blocks = cells;
  Halo halo{.corners = random.coin()};
  for (int axis = 0; axis < axes; ++axis) {
    if (random.coin()) blocks = blocks.staggered(axis);
    halo.low[axis] = random.between(0, 3);
    halo.high[axis] = random.coin() ? halo.low[axis] : random.between(0, 3);
  }
  return {blocks, halo, detail::rank_in(comm), memory, random.between(0, 2)};
}

double dot(MPI_Comm comm, const Box& box, const std::function<double(const Index3&)>& product) {
  double sum = 0;
  for_each_cell(box, [&](const Index3& cell) { sum += product(cell); });
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
  return sum;
}

/// <A x, y> = <x, A^T y>, with both sides from the library. Then sums that round must have the bits of p2p on the host.
void check_transpose_and_order(MPI_Comm comm, Exchange& exchange, RandomField<double>& field, Memory memory) {
  const std::vector<Field> alone{field.array.view(), Field::absent(), Field::absent(), Field::absent()};
  const Box block = field.decomposition.block(field.rank);
  const Grid& grid = field.decomposition.grid();
  field.array.number(0);
  exchange.run(alone);
  finish_default_stream(memory);
  const View<double> ax = field.array.read();
  const double forward = dot(comm, ax.shape.box, [&](const Index3& cell) {
    return ax[cell] * RandomField<double>::deposit(field.rank, cell);
  });
  field.write_deposits();
  exchange.accumulate(alone);
  finish_default_stream(memory);
  const View<double> aty = field.array.read();
  EXPECT_EQ(forward, dot(comm, block, [&](const Index3& cell) {
              return aty[cell] * static_cast<double>(1 + kernels::cell_number(cell, grid.cells));
            }));

  NumberedArray<double> on_host(grid, field.halo, block, Memory::host, 0);
  for (NumberedArray<double>* array : {&field.array, &on_host}) {
    array->write([&](const Index3& cell) { return 1 / (1 + RandomField<double>::deposit(field.rank, cell)); });
  }
  exchange.accumulate(alone);
  Exchange(comm, field.decomposition, field.halo, {on_host.view()}, {.method = "p2p"}).accumulate({on_host.view()});
  finish_default_stream(memory);
  const auto [found, expected] = std::pair(field.array.read(), on_host.read());
  for_each_cell(block, [&](const Index3& cell) { ASSERT_EQ(found[cell], expected[cell]); });
}

void check_random_fields(MPI_Comm comm, Random& random, const Index3& parts, int axes, const Options& options) {
  Grid grid;
  for (int axis = 0; axis < axes; ++axis) {
    grid.cells[axis] = random.between(1, 7);
    grid.periodic[axis] = random.coin();
  }
  const Decomposition cells = random_blocks(comm, random, grid, parts);
  const Decomposition others = random_blocks(comm, random, grid, parts);
  std::tuple fields{random_field<double>(comm, random, cells, axes, options.memory),
                    random_field<std::uint8_t>(comm, random, cells, axes, options.memory),
                    random_field<float>(comm, random, others, axes, options.memory),
                    random_field<std::int16_t>(comm, random, cells, axes, options.memory)};
  const auto for_each = [&](auto visit) {
    int n = 0;
    std::apply([&](auto&... field) { (visit(field, n++), ...); }, fields);
  };
  std::vector<DistributedField> all;
  for_each([&](auto& field, int) { all.push_back({field.array.view(), field.decomposition, field.halo}); });
  Exchange exchange(comm, all, options);
  EXPECT_LT(exchange.counters().messages, detail::size_of(comm));

  const Index some = random.between(1, 14);
  for (int round = 0; const Index chosen : {Index{15}, some, some}) {
    const auto is_left_out = [&](int n) { return (chosen >> n) % 2 == 0; };
    std::vector<Field> subset(all.size(), Field::absent());
    for_each([&](auto& field, int n) {
      field.array.number(round);
      if (!is_left_out(n)) subset[n] = field.array.view();
    });
    exchange.run(subset);
    finish_default_stream(options.memory);
    for_each([&](auto& field, int n) { field.array.expect_exchanged(is_left_out(n)); });
    if (round++ == 0) continue;
    for_each([&](auto& field, int) { field.write_deposits(); });
    exchange.accumulate(subset);
    finish_default_stream(options.memory);
    for_each([&](auto& field, int n) { field.expect_accumulated(is_left_out(n)); });
  }
  check_transpose_and_order(comm, exchange, std::get<0>(fields), options.memory);
}

class RandomFields : public testing::TestWithParam<MethodAndTransport> {};

TEST_P(RandomFields, GetTheirOwnersValuesAndGiveThemTheirSums) {
  const Options options = options_for(GetParam());
  for (int seed = 0; seed < (is_full_run() ? 3 : 1); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed + 1000 * first_seed_for(GetParam()));
    const int axes = static_cast<int>(random.between(1, 3));
    Index3 parts = random.process_grid({8, axes > 1 ? 8 : 1, axes > 2 ? 8 : 1}, world_size());
    if (options.method == "partitioned") parts = {world_size(), 1, 1};  // Open MPI offers it to no fewer.
    on_first_with(options.method, static_cast<int>(Box{{}, parts}.volume()),
                  [&](MPI_Comm comm) { check_random_fields(comm, random, parts, axes, options); });
  }
}

INSTANTIATE_TEST_SUITE_P(Exchange, RandomFields, testing::ValuesIn(methods_and_transports()), transport_name);

}  // namespace
}  // namespace halox::tests
