// Every ghost is checked, over random grids, widths and splits, for each method and each place of the buffers.
#include <gtest/gtest.h>

#include "comm/platform/mpi.hpp"
#include "halox/halox.hpp"
#include "tests/support/numbered_array.hpp"
#include "tests/support/transports.hpp"

namespace halox::tests {
namespace {

class Ghosts : public testing::TestWithParam<MethodAndTransport> {};

void exchange_and_check(MPI_Comm comm, const Scenario& scenario, const Options& options, Index padding) {
  const Grid& grid = scenario.decomposition.grid();
  const Box block = scenario.decomposition.block(detail::rank_in(comm));
  NumberedArray<double> wide(grid, scenario.halo, block, options.memory, padding);
  NumberedArray<std::uint8_t> narrow(grid, scenario.halo, block, options.memory, padding);
  NumberedArray<float> middling(grid, scenario.halo, block, options.memory, 0);
  const std::vector<Field> fields{wide.view(), narrow.view(), middling.view()};
  Exchange exchange(comm, scenario.decomposition, scenario.halo, fields, options);
  expect_path(comm, options, exchange.path());

  for (int round = 0; round < 4; ++round) {
    wide.number(round);
    narrow.number(round);
    middling.number(round);
    Pending pending = exchange.start(fields);
    for (int poll = 0; poll < 2 * round; ++poll) pending.progress();
    pending.wait();
    finish_default_stream(options.memory);
    wide.expect_exchanged();
    narrow.expect_exchanged();
    middling.expect_exchanged();
  }
}

TEST_P(Ghosts, HoldTheirOwnersValues) {
  const Options options = options_for(GetParam());
  const std::string& method = options.method;
  for (int seed = 0; seed < 12; ++seed) {
    if (!is_in_share(seed / 2, 2)) continue;
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed + first_seed_for(GetParam()));
    Scenario scenario = random_scenario(random, world_size());
    const bool wants_all_ranks = method == "partitioned" && seed % 2 == 0;  // Open MPI offers it to no fewer.
    while (wants_all_ranks && scenario.decomposition.ranks() < world_size()) {
      scenario = random_scenario(random, world_size());
    }
    const Index padding = random.between(0, 3);
    on_first_with(method, scenario.decomposition.ranks(),
                  [&](MPI_Comm comm) { exchange_and_check(comm, scenario, options, padding); });
  }
}

INSTANTIATE_TEST_SUITE_P(Exchange, Ghosts, testing::ValuesIn(methods_and_transports()), transport_name);

}  // namespace
}  // namespace halox::tests
