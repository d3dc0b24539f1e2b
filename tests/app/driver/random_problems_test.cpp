// Draws a problem and a way to run it, and expects every cell to equal the serial recomputation's to the last bit.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "comm/platform/environment.hpp"
#include "kernels/grid/cpu/instruction_sets.hpp"
#include "tests/support/random.hpp"
#include "tests/support/ranks.hpp"
#include "tests/support/solve.hpp"

namespace halox::tests {
namespace {

template <class Numbers>
std::string list(const Numbers& numbers, int axes) {
  return fmt::format("[{}]", fmt::join(numbers.begin(), numbers.begin() + axes, ", "));
}

struct DrawnEquation {
  std::string yaml;
  Index radius = 1;
};

DrawnEquation draw_points(Random& random, int axes) {
  enum Shape { star, box, scattered };
  const auto shape = static_cast<Shape>(random.between(star, scattered));
  const Index radius = shape == box ? 1 : random.between(1, shape == star ? 5 : 8);
  std::vector<Index3> offsets;
  for_each_cell(Halo::uniform(radius, axes).around(Box::around({})), [&](const Index3& offset) {
    if (shape == box || (shape == star && std::ranges::count(offset, 0) >= 2)) offsets.push_back(offset);
  });
  for (Index n = shape == scattered ? random.between(1, 5) : 0; n > 0; --n) {
    Index3& offset = offsets.emplace_back();
    for (int axis = 0; axis < axes; ++axis) offset[axis] = random.coin() ? random.between(-radius, radius) : 0;
  }
  std::string yaml = "type: custom, points: [";
  for (const Index3& offset : offsets) {
    yaml += fmt::format("{{offset: {}, weight: {}/{}}}, ", list(offset, axes), random.between(-50, 150),
                        100 * offsets.size());
  }
  return {yaml + "]", radius};
}

DrawnEquation draw_equation(Random& random, int axes) {
  const Index radius = random.between(1, 4);
  const std::string source = random.coin() ? ", source: noise(5)" : ", source: 0.25";
  switch (random.between(0, 5)) {
    case 0:
      return {fmt::format("type: heat, order: {}{}", 2 * radius, source), radius};
    case 1:
      return {"type: heat, diffusivity: (noise(6) > 0.1 || i == 0)*(1 + 9*noise(7))" + source};
    case 2:
      return {"type: poisson" + source};
    case 3:
      return {fmt::format("type: wave, order: {}, speed: {}", 2 * radius, random.coin() ? "2" : "1 + noise(8)"),
              radius};
    default:
      DrawnEquation custom = draw_points(random, axes);
      return {custom.yaml + source, custom.radius};
  }
}

std::string draw_boundaries(Random& random, const Index3& cells, int axes, Index radius) {
  std::string yaml;
  for (int axis = 0; axis < axes; ++axis) {
    if (random.between(0, 2) == 0) continue;
    const auto boundary = [&] {
      const std::string kind =
          cells[axis] < radius ? "fixed" : random.one_of<std::string>({"fixed", "dirichlet", "neumann"});
      return fmt::format("{{{}: {}}}", kind, random.one_of<std::string>({"0.5", "sin(x)", "noise(9) + 0.1*i"}));
    };
    const std::string low = boundary();
    yaml += fmt::format("{}: {{low: {}, high: {}}}, ", "xyz"[axis], low, boundary());
  }
  return yaml;
}

struct Drawn {
  std::string yaml;
  int ranks;
};

Drawn draw(std::uint64_t seed) {
  Random random(seed);
  const auto axes = static_cast<int>(random.between(1, 3));
  Index3 cells{1, 1, 1};
  for (int axis = 0; axis < axes; ++axis) {
    cells[axis] = random.between(1, random.coin() ? 9 : (axis == 0 || axes < 3 ? 70 : 20));
  }
  const Index3 parts = random.process_grid(cells, world_size());
  const DrawnEquation equation = draw_equation(random, axes);
  const std::string rate = equation.yaml.starts_with("type: wave") ? ", rate: noise(4)" : "";

  std::string yaml = fmt::format("grid: {{cells: {}, length: {}, precision: {}}}\n", list(cells, axes),
                                 list(Index3{3, 2, 5}, axes), random.coin() ? "double" : "single");
  yaml += fmt::format("equation: {{{}}}\n", equation.yaml);
  yaml += fmt::format("fields: {{a: {{initial: noise(1){0}}}{1}}}\n", rate, random.coin() ? ", b: {initial: 1}" : "");
  yaml += fmt::format("boundary: {{{}}}\n", draw_boundaries(random, cells, axes, equation.radius));
  yaml += fmt::format("time: {{steps: {}, ", random.between(0, 14));
  yaml += fmt::format("check_every: {}}}\n", random.between(1, 20));
  yaml += fmt::format("parallel: {{process_grid: {}, ", list(parts, axes));
  yaml += fmt::format("threads: {}, ", random.between(1, 3));
  yaml += fmt::format("simd: {}, ", random.one_of(kernels::instruction_sets()));
  yaml += fmt::format("tile: {}}}\n", random.one_of<std::string>({"auto", "16x4", "32x7"}));
  yaml += fmt::format("exchange: {{method: {}, ", random.one_of(method_names()));
  yaml += fmt::format("depth: {}, ", random.between(1, std::max<Index>(2, 8 / equation.radius)));
  yaml += fmt::format("overlap: {}, ", random.coin());
  yaml += fmt::format("buffers: {}}}\nvalidate: {{serial: true, tolerance: 0}}\n", random.coin() ? "host" : "auto");
  return {yaml, static_cast<int>(Box{{}, parts}.volume())};
}

template <class Check>
void for_each_draw(Check check, int one_in = 1) {
  const std::string wanted = detail::environment("HALOX_TEST_DRAWS");
  const int draws = wanted.empty() ? (is_full_run() ? 250 : 80) : std::stoi(wanted);
  for (int seed = 0; seed < draws; seed += one_in) {
    const Drawn drawn = draw(seed);
    SCOPED_TRACE(fmt::format("seed {} on {} ranks:\n{}", seed, drawn.ranks, drawn.yaml));
    on_first(drawn.ranks, [&](MPI_Comm comm) { check(comm, drawn.yaml); });
  }
}

TEST(RandomProblems, MatchTheSerialRecomputation) {
  for_each_draw([](MPI_Comm comm, const std::string& yaml) {
    expect_validated(solve_text(comm, yaml, {"parallel.backend=cpu"}));
  });
}

TEST(RandomProblems, OnGpuAlsoGiveTheCpusSums) {
  for_each_draw([](MPI_Comm comm, const std::string& yaml) {
    const app::Results on_gpu = solve_text(comm, yaml, {"parallel.backend=cuda"});
    expect_validated(on_gpu);
    EXPECT_EQ(fingerprint(on_gpu), fingerprint(solve_text(comm, yaml, {"parallel.backend=cpu", "validate=null"})));
  });
}

TEST(RandomProblems, InKernelOnGpuMatchTheSerialRecomputation) {
  for_each_draw(
      [](MPI_Comm comm, const std::string& yaml) {
        if (detail::size_of(comm) > gpu().visible_gpus) return;  // Each rank needs its own.
        const app::Results results = solve_text(
            comm, yaml, {"parallel.backend=cuda", "exchange={in_kernel: true, depth: 1, overlap: false, method: p2p}"});
        EXPECT_TRUE(results.strategy.in_kernel);
        expect_validated(results);
      },
      2);
}

// A graph repeats whatever its round did, so every kind of boundary, equation and depth must repeat itself exactly.
TEST(RandomProblems, AsGraphsOnGpuMatchTheSerialRecomputation) {
  int draws = 0;
  int graphs = 0;
  for_each_draw(
      [&](MPI_Comm comm, const std::string& yaml) {
        const app::Results results = solve_text(comm, yaml,
                                                {"parallel.backend=cuda", "exchange.method=ipc",
                                                 "exchange.buffers=auto", "exchange.graph=true", "time.steps=31"});
        expect_validated(results);
        ++draws;
        graphs += results.graph == app::GraphUse::ran ? 1 : 0;
      },
      4);
  EXPECT_GE(2 * graphs, draws);
}

}  // namespace
}  // namespace halox::tests
